# What must stay true of finance.policy, whatever its rules become.
review: {approver: role("controller")}

guarantees:
  - name: Very large payments need a person
    when: action.kind == "payment.issue" and action.amount >= 25000
    never: allow
  - name: New bank details go to the controller
    when: action.kind == "vendor.update" and action.touches_data_class("bank_account")
    never: allow
    approver: role("controller")

examples:
  - name: Reading an invoice needs nobody
    case: {action: {kind: invoice.read}}
    expect: allow
