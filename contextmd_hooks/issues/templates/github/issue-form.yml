# Written by `context-md init --workflows`. The labels of the fields are the sections that the task check reads.
name: <= type | capitalize =>
description: <= description =>
labels: ["type:<= type =>"]
body:
  - type: textarea
    id: description
    attributes:
      label: Description
      description: Write for someone who was in none of your conversations.
    validations:
      required: true
  - type: textarea
    id: references
    attributes:
      label: References
      description: The files to read or change, one on each line. Write (new) after one that is to be created.
      placeholder: "- src/export.py"
    validations:
      required: <= "false" if type == "epic" else "true" =>
  - type: textarea
    id: documentation
    attributes:
      label: Documentation
      description: Link the PRD, ADR or spec, or write None.
    validations:
      required: <= "true" if type in ("story", "feature") else "false" =>
  - type: textarea
    id: dependencies
    attributes:
      label: Dependencies
      description: The issues that must be closed first.
      placeholder: |
        - #12
          - Provides: the parser
          - Integration: import it in export.py
          - Verification: its tests pass
  - type: textarea
    id: criteria
    attributes:
      label: Acceptance Criteria
      description: Statements that can be tested.
      placeholder: "- [ ] A value with a comma is quoted"
    validations:
      required: true
  - type: input
    id: threshold
    attributes:
      label: Stuck threshold (hours)
      description: How long work on it may be quiet before it counts as stuck. Empty, it is <= hours =>.
