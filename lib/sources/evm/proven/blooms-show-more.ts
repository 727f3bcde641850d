import type { Header } from "../header.ts";
import type { Filter } from "../logs.ts";
import { bloomOf, bloomTest } from "../proof/bloom.ts";
import type { Receipt } from "../proof/receipts-root.ts";
import { logsOf } from "../receipts.ts";
import { readQuantity } from "../rpc/values.ts";
import type { Checks } from "./checks.ts";

/** Filecoin's nodes set every bit, which says nothing. */
const isInformative = (bloom: unknown): bloom is string =>
  typeof bloom === "string" && /^0x[\da-f]{512}$/i.test(bloom) && !/^0xf+$/i.test(bloom);

/** Whether a bloom of the block may hold a watched log, and has bits that no log of these receipts sets. */
export function bloomsShowMore(header: Header, receipts: Receipt[], filter: Filter, checks: Checks): boolean {
  const succeeded = receipts.filter(({ status }) => readQuantity(status) !== 0);
  // A header that hashes may have the bloom of earlier blocks, and one of Cronos has the logs of failed transactions.
  const hasOwnBloom = !checks.blockHash && succeeded.length === receipts.length;
  const blooms = [...succeeded, ...(hasOwnBloom ? [header.fields] : [])].map(({ logsBloom }) => logsBloom);
  const hits = blooms.filter(isInformative).filter(bloomTest(filter.addresses, filter.selectors));
  if (hits.length === 0) return false;
  const items = logsOf(header, receipts, undefined).flatMap(({ address, topics }) => [address, ...topics]);
  const explained = BigInt(bloomOf(items));
  return hits.some((bloom) => (BigInt(bloom) | explained) !== explained);
}
