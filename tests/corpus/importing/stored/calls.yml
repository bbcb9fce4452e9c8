where: tool != 'get_reservation_details'
lookups:
  booking: {tool: get_reservation_details, by: reservation_id}
  renamed: {tool: get_reservation_details, by: {reservation_id: args.reservation_id}}
fields:
  action.currency: {value: USD}
  action.last_cabin: results.get_reservation_details.cabin
  run.requested_by.id: {path: conversation.user_id, as: pseudonym}
tools:
  cancel_reservation:
    action.amount: sum(lookups.booking.payment_history[].amount)
    action.insured: {path: lookups.renamed.insurance, as: boolean}
  send_certificate:
    action.amount: {path: args.amount, as: text}
