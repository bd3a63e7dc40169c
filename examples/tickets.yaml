# One child run per open ticket, with a route for the tickets that fail. Ticket 103 has no address.
name: AnswerTickets
description: Answers every open ticket, two at a time, and hands the failures to a person.
jobs:
  - name: FindTickets
    command: |
      cat > "$NESTFLOW_OUTPUT" <<'END'
      {"TICKET": 101, "EMAIL": "accounts@example.com", "kind": "question"}
      {"TICKET": 102, "EMAIL": "stores@example.com", "kind": "spam"}
      {"TICKET": 103, "EMAIL": "", "kind": "question"}
      {"TICKET": 104, "EMAIL": "payroll@example.com", "kind": "question"}
      END
      echo "Found $(wc -l < "$NESTFLOW_OUTPUT") tickets."

  - name: Answer
    dependsOn: FindTickets
    forEach: {workflow: AnswerTicket, concurrency: 2, childTimeout: 1m, match: {kind: question}}
    allowFailure: true

  - name: Summarise
    dependsOn: Answer
    command: echo "Answered $(wc -l < "$NESTFLOW_INPUT") tickets."

  - name: Escalate
    dependsOn: {job: Answer, when: failure}
    command: |
      echo "These need a person:"
      cat "$NESTFLOW_INPUT"
---
name: AnswerTicket
subWorkflow: true
properties: {TICKET: "", EMAIL: ""}
jobs:
  - name: CheckAddress
    command: |
      case "$EMAIL" in
        ?*@?*) echo "$EMAIL can be written to." ;;
        *) echo "Ticket $TICKET has no address." >&2; exit 1 ;;
      esac

  - name: Reply
    dependsOn: CheckAddress
    command: |
      echo "To $EMAIL: ticket $TICKET has been looked into."
      printf '{"answered": %d}\n' "$TICKET" > "$NESTFLOW_OUTPUT"
