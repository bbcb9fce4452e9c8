where: to_number(Amount) > `100`
fields:
  action.kind: {value: payment.issue}
  action.invoice: {column: invoice, as: integer}
  action.words: {column: Supplier, as: list, separator: " "}
  action.amount: {column: Amount, as: number}
  action.currency: Currency
