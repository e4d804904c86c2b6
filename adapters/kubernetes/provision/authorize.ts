import { createHash } from 'node:crypto'
import { decodeJwt } from 'jose/jwt/decode'
import type { Configuration } from '../../../ingress/live/configuration.ts'
import type { Gateway } from '../../../ingress/resources/gateway.ts'
import { idOf } from '../../../ingress/resources/resource.ts'
import type { Review } from '../../feed/access.ts'
import type { ApiClient } from '../api/client.ts'
import { keyOf } from '../api/objects.ts'
import type { Cluster } from '../cluster.ts'
import { routerName } from './names.ts'
import { isAnothers } from './plan.ts'
import { FEED_AUDIENCE } from './pod.ts'
import { type Proof, reviewToken } from './review.ts'
import { SigningKeys } from './signing-keys.ts'

const FRESH_MS = 30_000
const MOST_PROVEN = 10_000
const MOST_REFUSED = 1000

/**
 * How many reviews may fail in a period. Each Gateway has two shares: one for tokens that the cluster has signed, which
 * forgeries cannot use up, and one for the rest, as its keys may be out of reach. `inAll` bounds only the rest.
 */
const FAILURES = { periodMs: 1000, perGateway: 5, inAll: 50 }

export interface AuthorizerOptions {
  readonly client: ApiClient
  readonly configuration: Pick<Configuration, 'resources'>
  readonly cluster: Pick<Cluster, 'observed'>
  readonly now?: () => number
}

/** An allowed token's expiry is by `Date.now()`. */
type Answer = Review & { readonly expiresAt?: number }

// Whoever sent the token reads these, so they say nothing of which Gateways there are.
const REFUSED: Review = { outcome: 'refused', reason: "This token is not that of a Gateway's router." }
const UNANSWERED: Review = { outcome: 'unavailable', reason: 'The Kubernetes API server has not checked the token.' }

/** Says which Gateway's router a token belongs to, or that it cannot tell just now. It never rejects. */
export function routerAuthorizer(options: AuthorizerOptions): (token: string) => Promise<Answer> {
  const authorizer = new Authorizer(options)
  return (token) => authorizer.authorize(token).catch(() => UNANSWERED)
}

class Authorizer {
  readonly #options: AuthorizerOptions
  readonly #now: () => number
  readonly #signingKeys: SigningKeys
  // By the token's digest. They are apart so that junk never pushes a router out.
  readonly #proven = new Map<string, { readonly proof: Proof; readonly at: number }>()
  readonly #refusedAt = new Map<string, number>()
  /** By Gateway, this period's reviews that have failed or are under way. */
  #spent = { since: 0, signed: new Map<string, number>(), other: new Map<string, number>() }

  constructor(options: AuthorizerOptions) {
    this.#options = options
    this.#now = options.now ?? Date.now
    this.#signingKeys = new SigningKeys(options.client, this.#now)
  }

  async authorize(token: string): Promise<Answer> {
    const claims = claimsOf(token)
    if (!claims || claims.expiresAt <= this.#now()) return REFUSED
    const users = this.#gatewaysUsing(claims.account)
    const [first] = users.values()
    const proof = first && (await this.#proofOf(token, first))
    const gateway = proof && users.get(proof.gatewayUid)
    if (!gateway) return REFUSED
    return { outcome: 'allowed', gateway: keyOf(gateway.metadata), pod: proof.pod, expiresAt: claims.expiresAt }
  }

  /** By uid. Two can want one name, as `a-b` of the class `c` and `a` of `b-c` do, and only one has the account. */
  #gatewaysUsing(account: string): Map<string, Gateway> {
    const { configuration, cluster } = this.#options
    const { resources } = configuration
    const [, , namespace, name] = account.split(':')
    const users = new Map<string, Gateway>()
    for (const gateway of resources.list('Gateway')) {
      if (gateway.metadata.namespace !== namespace || routerName(gateway) !== name) continue
      const uid = cluster.observed(idOf(gateway))?.uid
      if (uid && !isAnothers(gateway, resources)) users.set(uid, gateway)
    }
    return users
  }

  async #proofOf(token: string, gateway: Gateway): Promise<Proof | undefined> {
    const key = createHash('sha256').update(token).digest('base64')
    const isFresh = (at = Number.NEGATIVE_INFINITY): boolean => this.#now() - at < FRESH_MS
    const known = this.#proven.get(key)
    if (isFresh(known?.at)) return known?.proof
    if (isFresh(this.#refusedAt.get(key))) return undefined

    let proof: Proof | undefined
    try {
      const refund = known ? undefined : this.#spend(idOf(gateway), await this.#signingKeys.haveSigned(token))
      const account = { namespace: gateway.metadata.namespace, name: routerName(gateway) }
      proof = await reviewToken(this.#options.client, token, account)
      if (proof) refund?.()
    } catch (error) {
      // Through an outage, a router stays who it was until its token expires.
      if (!known) throw error
      proof = known.proof
    }
    this.#proven.delete(key)
    if (proof) putBounded(this.#proven, key, { proof, at: this.#now() }, MOST_PROVEN)
    else putBounded(this.#refusedAt, key, this.#now(), MOST_REFUSED)
    return proof
  }

  #spend(id: string, isSigned: boolean): () => void {
    if (Math.abs(this.#now() - this.#spent.since) >= FAILURES.periodMs) {
      this.#spent = { since: this.#now(), signed: new Map(), other: new Map() }
    }
    const byGateway = isSigned ? this.#spent.signed : this.#spent.other
    const add = (count: number): void => void byGateway.set(id, (byGateway.get(id) ?? 0) + count)
    const inAll = isSigned ? 0 : byGateway.values().reduce((sum, count) => sum + count, 0)
    if (inAll >= FAILURES.inAll || (byGateway.get(id) ?? 0) >= FAILURES.perGateway) {
      throw new Error('too many tokens are being reviewed')
    }
    add(1)
    return () => add(-1)
  }
}

/** Unverified, and good only for turning away what could not pass a review. */
function claimsOf(token: string): { account: string; expiresAt: number } | undefined {
  try {
    const { aud, sub, exp } = decodeJwt(token)
    const isForUs = [aud].flat().includes(FEED_AUDIENCE) && typeof sub === 'string' && typeof exp === 'number'
    return isForUs ? { account: sub, expiresAt: exp * 1000 } : undefined
  } catch {
    return undefined
  }
}

function putBounded<Value>(map: Map<string, Value>, key: string, value: Value, most: number): void {
  for (const oldest of map.keys().take(map.size < most ? 0 : 1)) map.delete(oldest)
  map.set(key, value)
}
