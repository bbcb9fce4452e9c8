# yaml-language-server: $schema=../schemas/constraints.schema.json
# A synthetic example: each order of an office's coffee subscription costs at most JPY 6,000.
# How often the agent may order, and the budget for a month, are for whatever holds the mandate to enforce.
action: subscription.purchase
constraints:
  - {path: attributes.merchant, op: eq, value: roastery.example}
  - {path: attributes.plan, op: in, value: [beans, ground]}
  - {path: attributes.bags, op: between, value: [1, 4]}
  - {path: payment.amount, op: max, value: 6000} # the yen has no minor unit
  - {path: payment.currency, op: eq, value: JPY}
