import type { JSONWebKeySet } from 'jose'
import { createLocalJWKSet } from 'jose/jwks/local'
import { compactVerify } from 'jose/jws/compact/verify'
import type { ApiClient } from '../api/client.ts'

const REFETCH_MS = 10_000

/** The keys that the cluster signs tokens with. A signature proves less than a review, but costs the API server nothing. */
export class SigningKeys {
  readonly #client: ApiClient
  readonly #now: () => number
  #keys = createLocalJWKSet({ keys: [] })
  #fetchedAt = Number.NEGATIVE_INFINITY

  constructor(client: ApiClient, now: () => number) {
    this.#client = client
    this.#now = now
  }

  /** By the keys in hand, so that no caller waits on the API server. A miss asks for them again, now and then. */
  async haveSigned(token: string): Promise<boolean> {
    try {
      await compactVerify(token, this.#keys)
      return true
    } catch {
      this.#refetch().catch(() => {})
      return false
    }
  }

  async #refetch(): Promise<void> {
    if (Math.abs(this.#now() - this.#fetchedAt) < REFETCH_MS) return
    this.#fetchedAt = this.#now()
    const keys = await this.#client.get<JSONWebKeySet>('/openid/v1/jwks', { accept: 'application/jwk-set+json' })
    this.#keys = createLocalJWKSet(keys)
  }
}
