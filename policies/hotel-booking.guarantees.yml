# What must stay true of hotel-booking.constraints.yml, whatever its constraints become.
guarantees:
  - name: No stay costs more than EUR 300
    within:
      - {path: payment.amount, op: max, value: 30000} # in cents
      - {path: payment.currency, op: eq, value: EUR}
