# One child run for each file that a partner sends, all day. A bad file is set aside, and the rest go on.
name: PartnerFiles
description: Takes in partners' payment files until the end of the day.
properties: {FOLDER: ~/partner-files}
jobs:
  - name: TakeIn
    workflow: TakeInFiles
    repeat: {every: 2s, until: 23:55, onFailure: continue}
---
name: TakeInFiles
subWorkflow: true
jobs:
  # On a quiet day, the timeout is what lets the last cycle end.
  - name: Arrivals
    waitForFile: {path: "[[FOLDER]]/in/*.csv", stableFor: 2s, minSize: 1}
    timeout: 5m
    allowFailure: true

  - name: Load
    dependsOn: Arrivals
    forEach: {workflow: LoadFile, concurrency: 4, childTimeout: 10m}
    allowFailure: true

  # A name that is not UTF-8 cannot be passed to a child, so its file would stay in `in` all day.
  - name: RejectUnreadableNames
    dependsOn: {job: Load, when: failure}
    command: |
      set -e
      case $FOLDER in "~"*) FOLDER=$HOME${FOLDER#?};; esac
      cd "$FOLDER"
      mkdir -p rejected
      for file in in/*.csv; do
        printf %s "$file" | iconv -f UTF-8 -t UTF-8 >/dev/null || mv "$file" "rejected/$NESTFLOW_RUN_ID-${file#in/}"
      done
---
name: LoadFile
subWorkflow: true
properties: {path: ""}
jobs:
  # The file leaves `in` first, so that no later cycle finds it, whatever happens next.
  - name: Claim
    command: |
      set -e
      cd "${path%/in/*}"
      mkdir -p taken loaded rejected
      mv "$path" "taken/$NESTFLOW_RUN_ID-${path##*/}"

  - name: Post
    dependsOn: Claim
    command: |
      set -e
      cd "${path%/in/*}"
      file="$NESTFLOW_RUN_ID-${path##*/}"
      awk -F, '
        { sub(/\r$/, "") }
        $2 !~ /^[0-9]+\.[0-9][0-9]$/ { print "Line " NR " has no amount: " $0; bad = 1; exit 1 }
        { total += $2 }
        END { if (!bad) printf "Posted %d payments, %.2f in all.\n", NR, total }
      ' "taken/$file"
      mv "taken/$file" loaded/

  - name: Reject
    dependsOn: {job: Post, when: failure}
    command: cd "${path%/in/*}" && mv "taken/$NESTFLOW_RUN_ID-${path##*/}" rejected/
