# yaml-language-server: $schema=../schemas/constraints.schema.json
# A synthetic example: exactly USD 2,400 for the third milestone, to one of three contractors.
action: payout.release
constraints:
  - path: attributes.contractor
    op: in
    value:
      - ctr-1042
      - ctr-1187
      - ctr-2210
  - {path: attributes.milestone, op: eq, value: 3}
  - {path: attributes.accepted, op: eq, value: true}
  - {path: payment.amount, op: eq, value: 240000} # in cents; a lower amount is denied too
  - {path: payment.currency, op: eq, value: USD}
