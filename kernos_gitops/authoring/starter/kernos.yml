# yaml-language-server: $schema=kernos.schema.json
# Settings of kernos-gitops. Every key is optional. A pull request is judged by those of its base.

# Whether the author of a pull request may approve its flips: for a repository with one maintainer.
self_review: false

# A report shows only the fields of a case that its rules read, and these. Whoever can read a pull request
# can read its report. With the amount here, every edit gets its total. Constraint policies use `payment`.
show: [action.amount, action.currency, payment.amount, payment.currency]

# Anyone else with write permission may approve. To ask for a role of policies/directory.json:
# review: {approver: role("finance_admin"), sla: 24h, escalate_to: reporting_line}
