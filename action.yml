name: kernos-gitops
description: Shows which decisions a policy change flips, and holds the merge until they are reviewed.
branding:
  icon: shield
  color: blue

inputs:
  token:
    description: Reads the repository, and writes the report comment, the status and version tags.
    default: ${{ github.token }}
  team-token:
    description: Reads the teams that the settings name as approvers, which the workflow's own token cannot.
    default: ""
  only:
    description: Either review or release, to leave the other to another job. Empty does both.
    default: ""
  python:
    description: The runner's Python to use, 3.11 or newer.
    default: python3

outputs:
  state:
    description: The status kernos/flips (success, pending, failure or error), or none if the event called for none.
    value: ${{ steps.gate.outputs.state || 'error' }}
  items:
    description: How many review items the change has.
    value: ${{ steps.gate.outputs.items }}
  open:
    description: How many items wait for review.
    value: ${{ steps.gate.outputs.open }}
  approved:
    description: How many items are approved.
    value: ${{ steps.gate.outputs.approved }}
  rejected:
    description: How many items are rejected.
    value: ${{ steps.gate.outputs.rejected }}
  flips:
    description: How many recorded cases flip.
    value: ${{ steps.gate.outputs.flips }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.gate.outputs.report }}
  report-html:
    description: The path of the HTML report.
    value: ${{ steps.gate.outputs.report-html }}
  records:
    description: The path of the hash-chained approval records, as JSON Lines.
    value: ${{ steps.gate.outputs.records }}
  versions:
    description: The version tags that this run made, as a JSON array.
    value: ${{ steps.gate.outputs.versions || '[]' }}

runs:
  using: composite
  steps:
    - name: Install
      id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        ACTION: ${{ github.action_path }}
      run: |
        if ! command -v "$PYTHON" > /dev/null; then
          echo "::error title=kernos-gitops::No Python was found. Add actions/setup-python before this step."
          exit 1
        fi
        folder=$(mktemp -d "$RUNNER_TEMP/kernos-gitops-python-XXXXXX")
        "$PYTHON" -I "$ACTION/action/install.py" "$folder"
        echo "python=$folder/bin/python" >> "$GITHUB_OUTPUT"

    - name: Review the change
      id: gate
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        ACTION: ${{ github.action_path }}
        GITHUB_TOKEN: ${{ inputs.token }}
        GITHUB_TOKEN_FOR_TEAMS: ${{ inputs.team-token }}
        KERNOS_ONLY: ${{ inputs.only }}
      # With exec, a cancellation reaches the program, which then shuts the gate.
      run: exec "$PYTHON" -I "$ACTION/action/run.py" github

    # The gate writes `settled` only once it has confirmed or withdrawn every green that the event bears on.
    - name: Shut the gate
      if: always() && inputs.only != 'release' && !steps.gate.outputs.settled
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        ACTION: ${{ github.action_path }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        "$PYTHON" -I -c "" 2> /dev/null || PYTHON=python3
        "$PYTHON" -I "$ACTION/action/block_merge.py"
