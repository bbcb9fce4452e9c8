# For a repository that blocks pull_request_target. Use it in place of policy-review.yml, together with
# policy-change.yml.
name: Policy review
on: # zizmor: ignore[dangerous-triggers] only a commit id is taken from the other run, and nothing of it is run
  workflow_run:
    workflows: [Policy change]
    types: [completed]
  issue_comment:
  merge_group:
  push:
    branches: [main]
  schedule:
    - cron: "17 */6 * * *"
permissions: {}
jobs:
  review:
    if: ${{ !github.event.issue || github.event.issue.pull_request }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - id: gate
        uses: OWNER/REPO@REF
        with:
          only: review
      - if: steps.gate.outputs.report
        continue-on-error: true # GitHub Enterprise Server does not have this version of the upload.
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: policy-report
          path: |
            ${{ steps.gate.outputs.report }}
            ${{ steps.gate.outputs.report-html }}
            ${{ steps.gate.outputs.records }}
