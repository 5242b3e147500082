"""Where the roles whose work is a document write it. `{}` stands for the issue's number."""

PRD = "docs/prd/PRD-{}.md"
ADR = "docs/adr/ADR-{}.md"
SPEC = "docs/specs/SPEC-{}.md"
UX = "docs/ux/UX-{}.md"
REVIEW = "docs/reviews/REVIEW-{}.md"

ALL = (PRD, ADR, SPEC, UX, REVIEW)
BY_ROLE = {
    "pm": (PRD,),
    "architect": (ADR, SPEC),
    "reviewer": (REVIEW,),
    "ux": (UX,),
}


def is_code(path: str) -> bool:
    return not path.startswith("docs/") and not path.endswith(".md")
