# yaml-language-server: $schema=kernos.schema.json
# Settings of kernos-gitops. Every key is optional. A pull request is judged by those of its base.

# Whether the author of a pull request may approve its flips: for a repository with one maintainer.
self_review: false

# Anyone else with write permission may approve. To ask for a role of policies/directory.json:
# review: {approver: role("finance_admin"), sla: 24h, escalate_to: reporting_line}
