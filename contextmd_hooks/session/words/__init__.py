"""What words mean to contextmd: the user's keywords, and the markers in the model's replies."""
