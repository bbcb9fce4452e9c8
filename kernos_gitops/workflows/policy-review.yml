# In a public repository GitHub does not start this for a pull request, unless an admin allows its events
# under Settings > Actions > Policies. The workflows of `kernos-gitops init --public` need no such step.
name: Policy review
on: # zizmor: ignore[dangerous-triggers] the pull request is read as data; none of it is checked out or run
  pull_request_target:
    types: [opened, synchronize, reopened, edited, closed, stacked]
  pull_request_review:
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
