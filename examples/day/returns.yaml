# The second version adds a container. The demo commits it without deploying LiquidityReturn, so the container
# has nothing to run until `nestflow deploy LiquidityReturn`.
name: FileReturns
description: Prepares the weekly returns to the regulator.
frequencies: [{every: [fri]}, {onRequest: true}]
jobs:
  - name: CoverSheet
    command: echo "Returns for the week to $NESTFLOW_SCHEDULE_DATE"
  - {name: Liquidity, workflow: LiquidityReturn, dependsOn: CoverSheet}
---
name: LiquidityReturn
subWorkflow: true
properties: {LIQUID_ASSETS: 1320000, NET_OUTFLOWS: 1100000}
jobs:
  - name: CoverageRatio
    command: echo "Liquidity coverage is $((100 * LIQUID_ASSETS / NET_OUTFLOWS))%"
