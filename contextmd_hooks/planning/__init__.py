"""Reading and editing `.planning/` files in place."""
