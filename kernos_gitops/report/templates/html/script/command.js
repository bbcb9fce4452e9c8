// The bar at the foot of the page turns the ticks into a command.

const COMMENT_LENGTH = 65536;
const SHORTEST_REASON = 3;

// An item's id stands for its cases. An approval leaves rejected items out, so that none is lifted by mistake.
function drawCommand(cards) {
  const chosen = cards.filter((card) => card.box.checked || card.ticked.size);
  const approves = byId("verb").value === "approve";
  const named = chosen.filter((card) => !approves || card.article.dataset.state !== "rejected");
  const ids = named.flatMap((card) => (card.box.checked ? [card.article.dataset.id] : [...card.ticked]));
  const reason = byId("reason").value.trim();
  const command = `/kernos ${byId("verb").value} ${ids.join(" ")} ${reason}`;
  const items = cards.filter((card) => card.box.checked).length;
  const cases = cards.reduce((sum, card) => sum + (card.box.checked ? 0 : card.ticked.size), 0);
  const ticked = [items && counted(items, "item"), cases && counted(cases, "case")].filter(Boolean).join(" and ");
  let advice = "Post this on the pull request.";
  if ([...reason].length < SHORTEST_REASON) advice = "It counts only with a reason.";
  if (command.length > COMMENT_LENGTH) advice = "Too long for one comment: tick fewer, or whole items.";
  if (named.length < chosen.length) advice += " Rejected items are left out: to lift your rejection, name its id by hand.";
  byId("bar").hidden = !chosen.length;
  byId("command").value = ids.length ? command : "";
  byId("advice").textContent = `${ticked} ticked. ${advice}`;
}

async function copyCommand() {
  try {
    await navigator.clipboard.writeText(byId("command").value);
    byId("advice").textContent = "Copied. Post it as a comment on the pull request.";
  } catch {
    byId("command").select();
    byId("advice").textContent = "The browser refused. The command is selected: copy it yourself.";
  }
}

function clearTicks(cards) {
  for (const card of cards) {
    card.box.checked = false;
    card.ticked.clear();
    card.drawTicks();
  }
}
