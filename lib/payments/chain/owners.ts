import { inParallel } from "../../async/in-parallel.ts";
import type { Payments } from "../index.ts";
import { findHolder } from "../invoices/claims.ts";
import type { InvoiceRef } from "../store/change-log.ts";
import { keyFor } from "../store/table.ts";
import type { ChainState } from "./chain-state.ts";
import type { Arrival } from "./inbox.ts";
import { movementOf } from "./incoming.ts";

/** The invoice that a record was given to, for good. Null for a void one, and for a settlement payment's own transfer. */
type Owner = InvoiceRef | null;

/** `settlementContracts` has those of the past too. */
export type Known = Pick<ChainState, "listed" | "fetched"> & { settlementContracts: string[] };

export const readOwner = async ({ table }: Payments, { key }: Arrival): Promise<Owner | undefined> =>
  (await table.get<Owner>(keyFor("owner", key)))?.value;

/** The first owner stays, so that no repeat and no later invoice can count a payment twice. */
export async function assign(payments: Payments, arrival: Arrival, owner: Owner): Promise<Owner | undefined> {
  return (await payments.table.put(keyFor("owner", arrival.key), owner)) ? owner : readOwner(payments, arrival);
}

/** Whether a Settlement Contract may have moved this payment to its recipient by this transfer. */
const isOwnTransfer = ({ record: payment }: Arrival, { record }: Arrival): boolean =>
  payment.recordType === "PermittedTransfer" &&
  record.recordType === "Erc20Transfer" &&
  record.contractAddress === payment.token &&
  record.to === payment.recipient &&
  [payment.payer, payment.contractAddress].includes(record.from);

/** The Settlement Contract pays out what it has held, and those payments were counted when they were made. */
const isWithdrawal = (arrival: Arrival, transaction: Arrival[], { settlementContracts }: Known): boolean =>
  arrival.record.recordType === "Erc20Transfer" &&
  settlementContracts.includes(arrival.record.from) &&
  !transaction.some((other) => isOwnTransfer(other, arrival));

async function findClaimant(payments: Payments, { record }: Arrival, known: Known): Promise<InvoiceRef | undefined> {
  const orderReference = record.recordType === "PermittedTransfer" ? record.orderReference : undefined;
  const claim = { chainId: record.chainId, ...movementOf(record), orderReference };
  const holder = await findHolder(payments, claim, record.blockTimestamp, known.fetched);
  // The filter may have dropped the rest of this transaction, so the record waits until its block is fetched again.
  const isPartial = holder && holder.seq > known.fetched && record.blockNumber <= known.listed.block;
  return isPartial ? undefined : holder?.ref;
}

/** Gives each arrival of some whole blocks to the invoice that it pays, if there is one. */
export async function findOwners(
  payments: Payments,
  arrivals: Arrival[],
  known: Known,
): Promise<Map<Arrival, InvoiceRef>> {
  const owners = new Map<Arrival, InvoiceRef>();
  const transactions = Map.groupBy(arrivals, ({ record }) => record.transactionHash);
  // Many payments of one transaction can have the same transfers, and each is written once.
  const withheld = new Map<Arrival, Promise<Owner | undefined>>();

  async function findOwner(arrival: Arrival): Promise<Owner | undefined> {
    const transaction = transactions.get(arrival.record.transactionHash) ?? [];
    const [stored, claimant] = await Promise.all([
      readOwner(payments, arrival),
      isWithdrawal(arrival, transaction, known) ? undefined : findClaimant(payments, arrival, known),
    ]);
    const owner = stored === undefined ? claimant : stored;
    if (!owner) return undefined;
    // This is done for a stored owner too, since a rewind can bring transfers that were not watched before.
    for (const transfer of transaction.filter((other) => isOwnTransfer(arrival, other))) {
      if (!withheld.has(transfer)) withheld.set(transfer, assign(payments, transfer, null));
      if (await withheld.get(transfer)) return stored;
    }
    return stored ?? assign(payments, arrival, owner);
  }

  // Settlement payments choose first, since they carry an order's reference.
  for (const isSettlement of [true, false]) {
    const some = arrivals.filter(({ record }) => (record.recordType === "PermittedTransfer") === isSettlement);
    await inParallel(some, async (arrival) => {
      const owner = await findOwner(arrival);
      if (owner) owners.set(arrival, owner);
    });
  }
  return owners;
}
