import type { Problem } from '../../ingress/problem.ts'
import type { Resource, ResourceChanges } from '../../ingress/resources/resource.ts'

/** What writing to an object needs to know of it, as of the update that last named it. */
export interface Observed {
  readonly apiVersion: string
  readonly kind: string
  /** Its name in URLs. */
  readonly plural: string
  readonly namespace?: string
  readonly name: string
  readonly uid: string
  readonly resourceVersion: string
  readonly generation?: number
  readonly isDeleting?: true
  /** As JSON, in which thousands take a fraction of the memory. */
  readonly status?: string
}

export interface ClusterUpdate {
  readonly changes: ResourceChanges
  /** All that the cluster's objects have now. */
  readonly problems: readonly Problem[]
  /** The ids whose `Observed` has changed or gone, if only by its status. */
  readonly observed: ReadonlySet<string>
}

/** The objects of a cluster, kept current through outages. */
export interface Cluster {
  /** Resolves after the first update, which holds every object. */
  readonly synced: Promise<void>
  /** For the kinds that get a status or Events, and for LoadBalancer Services. */
  observed(id: string): Observed | undefined
  /** Every id that `observed` knows. */
  observedIds(): Iterable<string>
  /**
   * Live objects name Secrets and ConfigMaps too. This replaces what the given ids name. If it returns a promise, that
   * resolves once an update has brought those in, or the wait for them is over.
   */
  refer(live: ReadonlyMap<string, Resource | undefined>): void | Promise<void>
  /** Why what is served may be out of date, if it may be. */
  degradation(): string | undefined
  /** In Prometheus's text format. */
  metrics(): Iterable<string>
  close(): Promise<void>
}
