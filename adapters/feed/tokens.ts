import { hash, randomBytes } from 'node:crypto'
import type { Logger } from 'pino'
import * as z from 'zod'
import { checkTokenEntry, readTokenEntries, tokenHash, tokenName } from '../../ingress/access/tokens-file.ts'
import { isGatewayName } from '../../ingress/feed/request.ts'
import { followFiles } from '../files/follow-files.ts'

export const EVERY_TABLE = '*'

const tokenEntry = z.strictObject({
  name: tokenName,
  gateway: z
    .string()
    .refine((text) => text === EVERY_TABLE || isGatewayName(text), 'write NAMESPACE/NAME, or "*" for all'),
  privateKeys: z.boolean().default(false),
  sha256: tokenHash,
})

export type FeedToken = z.output<typeof tokenEntry>

export interface FeedTokens {
  /** The file has changed, and cannot be used. */
  readonly failed: boolean
  find(token: string): FeedToken | undefined
  close(): void
}

export function parseFeedTokens(text: string, file: string): FeedToken[] {
  return readTokenEntries(text, file, () => tokenEntry)
}

/** A new token, and its entry for the file. It is 256 random bits, so a fast hash is as safe as a slow one. */
export function createFeedToken(fields: Omit<FeedToken, 'sha256'>): { token: string; entry: FeedToken } {
  const token = `fairlead_feed_${randomBytes(32).toString('base64url')}`
  const entry = { ...fields, sha256: hash('sha256', token) }
  checkTokenEntry(entry, () => tokenEntry)
  return { token, entry }
}

/** Throws if the file cannot be used now. After that, its last good version holds. */
export async function watchFeedTokens(file: string, log: Logger): Promise<FeedTokens> {
  let byHash = new Map<string, FeedToken>()
  const followed = await followFiles([file], log, ([text = '']) => {
    byHash = new Map(parseFeedTokens(text, file).map((entry) => [entry.sha256, entry]))
  })
  return {
    get failed(): boolean {
      return followed.failed
    },
    find: (token) => byHash.get(hash('sha256', token)),
    close: followed.stop,
  }
}
