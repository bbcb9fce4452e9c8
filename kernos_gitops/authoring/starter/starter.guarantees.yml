# What must stay true of the policy `starter`, whatever its rules become. Each change is proved against
# these, and no approval lets a broken one through. To weaken or remove one takes a review of its own.
# review: {approver: role("controller")}

guarantees:
  - name: Personal data needs its grant
    when: action.touches_data_class("personal") and not run.remit.grants("pii")
    always: deny
  - name: Large payments need a person
    when: action.kind == "payment.issue" and action.amount >= 50000
    never: allow

examples:
  - name: Reading an invoice needs nobody
    case: {action: {kind: invoice.read}}
    expect: allow
