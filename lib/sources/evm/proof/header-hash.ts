import { isObject } from "../../../protocol/json.ts";
import { unlessMalformed } from "../rpc/values.ts";
import { isHex, orderings, quantityOrBytes } from "./appended-fields.ts";
import { hashRlp, integer } from "./rlp.ts";

type Fields = Record<string, unknown>;

const words = (text: string): string[] => text.split(" ");

/** All that a record is made from is among these, so no choice of the later fields can prove a false one. */
const FIRST = words(
  "parentHash sha3Uncles miner stateRoot transactionsRoot receiptsRoot logsBloom difficulty number gasLimit gasUsed timestamp extraData",
);
const BLOBS = words("blobGasUsed excessBlobGas parentBeaconBlockRoot");
const ETHEREUM_FORKS = [
  "baseFeePerGas",
  "withdrawalsRoot",
  ...BLOBS,
  ...words("requestsHash blockAccessListHash slotNumber"),
];

const AVALANCHE_FORKS = words(
  "timestampMilliseconds minDelayExcess targetExponent minPriceExponent settledHeight settledGasUnix settledGasNumerator settledExcess",
);

/** What follows `FIRST`: the seal, and then the fields that forks have added. */
type Layout = { seal: string[]; forks: string[] };

const ETHEREUM: Layout = { seal: ["mixHash", "nonce"], forks: ETHEREUM_FORKS };
/** Gnosis before its merge, as Nethermind and as Erigon name the seal. */
const AURA: Layout[] = [
  { seal: ["step", "signature"], forks: ["baseFeePerGas"] },
  { seal: ["auraStep", "auraSeal"], forks: ["baseFeePerGas"] },
];
const AVALANCHE: Layout = {
  seal: ["mixHash", "nonce", "extDataHash"],
  forks: [...words("baseFeePerGas extDataGasUsed blockGasCost"), ...BLOBS, ...AVALANCHE_FORKS],
};

/** Tempo's header is a list of these, then Ethereum's header, then a consensus context. */
const TEMPO = words("mainBlockGeneralGasLimit sharedGasLimit timestampMillisPart");

const QUANTITIES = new Set([
  ...words("difficulty number gasLimit gasUsed timestamp step auraStep baseFeePerGas blobGasUsed excessBlobGas"),
  ...words("slotNumber extDataGasUsed blockGasCost"),
  ...AVALANCHE_FORKS,
]);
/** Nodes give these beside the header. */
const NOT_HASHED = words(
  "hash size totalDifficulty author l1BlockNumber sendCount sendRoot milliTimestamp timestampMillis blockExtraData",
);

/** The unknown fields that last made a header hash. They are tried first, since the next header has them too. */
let appended: string[] = [];

function hashOf(fields: Fields, names: string[], unknown: string[]): string {
  const header = [
    // A field that is absent before one that is present is an empty string, as go-ethereum encodes it.
    ...names.map((name) => (QUANTITIES.has(name) ? integer(fields[name] ?? 0) : (fields[name] ?? "0x"))),
    ...unknown.map((name) => quantityOrBytes(fields[name])),
  ];
  if (fields.timestampMillisPart == null) return hashRlp(header);
  const { consensusContext: context } = fields;
  const last = isObject(context)
    ? [[integer(context.epoch), integer(context.view), integer(context.parentView), context.proposer]]
    : [];
  return hashRlp([...TEMPO.map((name) => integer(fields[name])), header, ...last]);
}

function search(fields: Fields, hash: string): boolean {
  const isGiven = (name: string): boolean => fields[name] != null;
  const { seal, forks } = [AVALANCHE, ...AURA].find(({ seal }) => seal.every(isGiven)) ?? ETHEREUM;
  const known = [...FIRST, ...seal, ...forks.slice(0, forks.findLastIndex(isGiven) + 1)];
  if (hashOf(fields, known, appended.filter(isGiven)) === hash) return true;

  // Some chains skip a fork's field, and some nodes give those of forks that came after the block.
  const given = known.slice(FIRST.length).filter(isGiven);
  for (let count = given.length; count >= 0; count--) {
    if (hashOf(fields, [...FIRST, ...given.slice(0, count)], []) === hash) return true;
  }

  const unknown = Object.keys(fields).filter(
    (name) => isHex(fields[name]) && ![...known, ...TEMPO, ...NOT_HASHED].includes(name),
  );
  for (const names of orderings(unknown)) {
    if (hashOf(fields, known, names) !== hash) continue;
    appended = names;
    return true;
  }
  return false;
}

/** Whether some encoding of a header's JSON fields hashes to `hash`. Any that does is proof. */
export const hashesTo = (fields: Fields, hash: string): boolean => unlessMalformed(() => search(fields, hash));
