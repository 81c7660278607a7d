import { type OrderPlaced, parse } from "./generated/index.js";

function describe(order: OrderPlaced): string {
  const items = order.lines.map((line) => `${line.quantity} × ${line.sku}`).join(", ");
  const money = new Intl.NumberFormat("en", { style: "currency", currency: order.total.currency });
  return `${order.order_id}: ${items}, ${money.format(order.total.cents / 100)} (${order.status})`;
}

/** Turns a message of any version into a line of text. Only the current version is ever seen here. */
export function receipt(message: string): string {
  const result = parse(message, { readNewer: true });
  return result.ok ? describe(result.event) : `refused: ${result.error.code}`;
}
