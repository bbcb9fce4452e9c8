# Tags the policy versions that a push brings, and tries again when a late approval arrives.
name: Policy release
on: # zizmor: ignore[dangerous-triggers] a comment is read as data, and its writer's permission is checked
  push:
    branches: [main]
  issue_comment:
    types: [created]
  workflow_dispatch:
permissions: {}
jobs:
  release:
    if: >-
      github.event_name != 'issue_comment' || contains(github.event.comment.body, '/kernos')
      && (!github.event.issue.pull_request || github.event.issue.pull_request.merged_at)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
      issues: write
      pull-requests: write
      statuses: read
    outputs:
      versions: ${{ steps.gate.outputs.versions }}
    steps:
      - id: gate
        uses: OWNER/REPO@REF
        with:
          only: release
