kind: Environment
name: default
maxRunningJobs: 44
resources: {ledger: 10}
---
name: Night
jobs:
  - name: Open
    command: &witness echo "$NESTFLOW_RUN_ID $NESTFLOW_JOB $NESTFLOW_ATTEMPT" >> witness
  - name: Slow
    command: echo "$NESTFLOW_RUN_ID $NESTFLOW_JOB $NESTFLOW_ATTEMPT" >> witness; echo working; sleep 2
    resources: {ledger: 1}
  - {name: Nested, workflow: Region, dependsOn: [Open]}
  - {name: Recurring, workflow: Batch, repeat: {every: 1s, times: 3}}
  - name: List
    command: echo "$NESTFLOW_RUN_ID $NESTFLOW_JOB $NESTFLOW_ATTEMPT" >> witness; seq 8 > "$NESTFLOW_OUTPUT"
  - {name: Each, forEach: {workflow: Batch, concurrency: 4}, dependsOn: [List]}
  - {name: Close, command: *witness, dependsOn: [Slow, Nested, Recurring, Each]}
---
name: Region
subWorkflow: true
jobs:
  - name: FailsFirst
    command: echo "$NESTFLOW_RUN_ID $NESTFLOW_JOB $NESTFLOW_ATTEMPT" >> witness; [ "$NESTFLOW_ATTEMPT" -gt 1 ]
    retry: {times: 1, delay: 0s}
  - {name: Deeper, workflow: Batch, dependsOn: [FailsFirst], resources: {ledger: 1}}
---
name: Batch
subWorkflow: true
jobs:
  - name: A
    command: &witness echo "$NESTFLOW_RUN_ID $NESTFLOW_JOB $NESTFLOW_ATTEMPT" >> witness
  - {name: B, command: *witness}
  - {name: C, command: *witness}
  - {name: Sum, command: *witness, dependsOn: [A, B, C]}
