import type { Logger } from 'pino'
import { Backoff } from '../../backoff.ts'
import { causeOf, hasStatus } from '../api/api-error.ts'
import type { ApiClient } from '../api/client.ts'
import { pathOf } from '../api/paths.ts'
import type { KeyPair } from './certificates.ts'

const SECRETS = { apiVersion: 'v1', plural: 'secrets' }
const SECRET_NAME = 'fairlead-feed-ca'
const RENEW_EVERY_MS = 24 * 3_600_000

export interface FeedTlsOptions {
  /** The controller's own. */
  readonly namespace: string
  /** That of the feed's URL. */
  readonly host: string
  readonly log: Logger
  /** Ends the wait for the API server, with a rejection. */
  readonly signal?: AbortSignal
  readonly renewEveryMs?: number
}

export interface FeedTls {
  /** PEM, for routers to trust. */
  readonly ca: string
  current(): KeyPair
  onRenew(listener: (pair: KeyPair) => void): void
  close(): void
}

interface Secret {
  readonly data?: Readonly<Record<string, string>>
}

/** The authority that all replicas share, and this one's own serving certificate, whose key never leaves its memory. */
export async function feedTls(client: ApiClient, options: FeedTlsOptions): Promise<FeedTls> {
  const { namespace, host, log, renewEveryMs = RENEW_EVERY_MS } = options
  const { createAuthority, issue } = await import('./certificates.ts')
  const authority = await sharedAuthority(client, options, () => createAuthority(Date.now()))
  let pair = await issue(authority, host, Date.now()).catch((cause: Error) => {
    const advice = 'delete it, and the controller makes another'
    const subject = `Secret ${namespace}/${SECRET_NAME}`
    throw new Error(`${subject} holds no usable P-256 authority (${cause.message}); ${advice}`, { cause })
  })
  const listeners: ((pair: KeyPair) => void)[] = []
  const renew = async (): Promise<void> => {
    pair = await issue(authority, host, Date.now())
    for (const listener of listeners) listener(pair)
  }
  const timer = setInterval(() => {
    renew().catch((err: unknown) => log.error({ err }, "cannot renew the feed's certificate"))
  }, renewEveryMs).unref()
  return {
    ca: authority.cert,
    current: () => pair,
    onRenew: (listener) => void listeners.push(listener),
    close: () => clearInterval(timer),
  }
}

/** It is only ever created, so of replicas that race, one wins and the others read its work. */
async function sharedAuthority(
  client: ApiClient,
  { namespace, log, signal = new AbortController().signal }: FeedTlsOptions,
  create: () => Promise<KeyPair>,
): Promise<KeyPair> {
  for (const backoff = new Backoff(); ; signal.throwIfAborted()) {
    try {
      const { data = {} } =
        (await client.find<Secret>(pathOf({ ...SECRETS, namespace, name: SECRET_NAME }), { signal })) ??
        (await client.create<Secret>(pathOf({ ...SECRETS, namespace }), secretOf(await create()), { signal }))
      return { cert: atob(data['tls.crt'] ?? ''), key: atob(data['tls.key'] ?? '') }
    } catch (error) {
      if (!hasStatus(error, 409) && !signal.aborted) {
        log.warn({ cause: causeOf(error) }, `cannot read or create Secret ${namespace}/${SECRET_NAME}; retrying`)
      }
      await backoff.wait(signal, error)
    }
  }
}

function secretOf({ cert, key }: KeyPair): object {
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: SECRET_NAME, labels: { 'app.kubernetes.io/managed-by': 'fairlead' } },
    type: 'kubernetes.io/tls',
    immutable: true,
    stringData: { 'tls.crt': cert, 'tls.key': key },
  }
}
