# Eight batches share one printer, so one runs while the rest wait. The environment needs `resources: {printer: 1}`.
name: PrintStatements
description: Prints the customers' statements, a batch at a time.
jobs:
  - name: Print
    description: Stands in for a printer that takes two seconds a statement.
    resources: {printer: 1}
    instances:
      - {name: A, properties: {FIRST: 1000}}
      - {name: B, properties: {FIRST: 1060}}
      - {name: C, properties: {FIRST: 1120}}
      - {name: D, properties: {FIRST: 1180}}
      - {name: E, properties: {FIRST: 1240}}
      - {name: F, properties: {FIRST: 1300}}
      - {name: G, properties: {FIRST: 1360}}
      - {name: H, properties: {FIRST: 1420}}
    command: |
      account=$FIRST
      while [ "$account" -lt $((FIRST + 60)) ]; do
        echo "Statement of account $account as of $NESTFLOW_SCHEDULE_DATE"
        account=$((account + 1))
        sleep 2
      done

  - {name: ReadyToPost, noop: true, dependsOn: Print}
