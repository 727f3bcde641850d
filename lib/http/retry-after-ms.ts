/** The wait that a `Retry-After` header asks for, in seconds or by a date (RFC 9110). 0 if it cannot be read. */
export const retryAfterMs = (header: string | null | undefined, now: number): number =>
  (/^\d+(\.\d+)?$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - now) || 0;
