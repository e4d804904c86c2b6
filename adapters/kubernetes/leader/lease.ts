import type { ApiClient, CallOptions } from '../api/client.ts'
import { pathOf } from '../api/paths.ts'

const LEASES = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' }

export interface LeaseSpec {
  readonly holderIdentity?: string
  readonly leaseDurationSeconds?: number
  readonly acquireTime?: string
  readonly renewTime?: string
  readonly leaseTransitions?: number
}

export interface Lease {
  readonly metadata: { readonly name: string; readonly resourceVersion?: string }
  readonly spec?: LeaseSpec
}

/** One Lease. Each write is a compare-and-swap, and fails with a 409 if another came first. */
export class LeaseLock {
  readonly #client: ApiClient
  readonly #namespace: string
  readonly #name: string

  constructor(client: ApiClient, namespace: string, name: string) {
    this.#client = client
    this.#namespace = namespace
    this.#name = name
  }

  read(call: CallOptions): Promise<Lease | undefined> {
    return this.#client.find<Lease>(this.#path(this.#name), call)
  }

  swap(seen: Lease | undefined, change: LeaseSpec, call: CallOptions): Promise<Lease> {
    const blank = { apiVersion: LEASES.apiVersion, kind: 'Lease', metadata: { name: this.#name } }
    const lease = { ...(seen ?? blank), spec: { ...seen?.spec, ...change } }
    return seen
      ? this.#client.replace<Lease>(this.#path(this.#name), lease, call)
      : this.#client.create<Lease>(this.#path(), lease, call)
  }

  #path(name?: string): string {
    return pathOf({ ...LEASES, namespace: this.#namespace, name })
  }
}

/** The change that takes a Lease, or renews it. */
export function claim({ spec }: Partial<Lease> = {}, holderIdentity: string, leaseMs: number): LeaseSpec {
  // A Lease's times must have six decimals.
  const renewTime = new Date().toISOString().replace('Z', '000Z')
  const renewal = { holderIdentity, leaseDurationSeconds: Math.ceil(leaseMs / 1000), renewTime }
  if (spec?.holderIdentity === holderIdentity) return renewal
  return { ...renewal, acquireTime: renewTime, leaseTransitions: spec ? (spec.leaseTransitions ?? 0) + 1 : 0 }
}
