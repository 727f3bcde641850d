import { hasFault, ProviderError } from "../../provider-error.ts";

/** The value is never quoted: it could be anything, a key included. */
export const malformed = (what: string): ProviderError =>
  new ProviderError("unknown", `the reply has no valid ${what}`);

/** False also where `test` meets a malformed value. */
export function unlessMalformed(test: () => boolean): boolean {
  try {
    return test();
  } catch (error) {
    if (hasFault(error, "unknown")) return false;
    throw error;
  }
}

export const toQuantity = (value: number): string => `0x${value.toString(16)}`;

/** Hex or, from some nodes, a JSON number. Undefined if it is neither. */
export function readQuantity(value: unknown): number | undefined {
  const number = typeof value === "string" && value.startsWith("0x") ? Number(value) : value;
  return typeof number === "number" && Number.isSafeInteger(number) && number >= 0 ? number : undefined;
}

export function quantity(value: unknown, what: string): number {
  const number = readQuantity(value);
  if (number === undefined) throw malformed(what);
  return number;
}

/** Whole bytes in lower case, exactly `bytes` of them if that is given. */
export function hex(value: unknown, what: string, bytes?: number): string {
  if (typeof value !== "string" || !/^0x[0-9a-f]*$/i.test(value)) throw malformed(what);
  if (bytes === undefined ? value.length % 2 === 1 : value.length !== 2 + bytes * 2) throw malformed(what);
  return value.toLowerCase();
}

export function list(value: unknown, what: string): unknown[] {
  if (!Array.isArray(value)) throw malformed(what);
  return value;
}
