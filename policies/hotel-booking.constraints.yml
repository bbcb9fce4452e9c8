# yaml-language-server: $schema=../schemas/constraints.schema.json
# A synthetic example: one hotel in Lisbon, checking in during November, for at most EUR 150.
action: hotel.book
constraints:
  - {path: attributes.city, op: eq, value: Lisbon}
  - {path: attributes.check_in, op: date_between, value: [2026-11-01, 2026-11-30]}
  - {path: payment.amount, op: max, value: 15000} # in cents
  - {path: payment.currency, op: eq, value: EUR}
