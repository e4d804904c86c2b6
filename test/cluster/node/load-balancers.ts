import { addressIn, isIn, LOAD_BALANCER_NETWORK } from '../support/addresses.ts'
import type { Api } from '../support/api.ts'
import { follow, idOf, persistently } from './follow.ts'

/** Those below are left for Services that ask for one. */
const FIRST_AUTOMATIC = 257

/** Gives each LoadBalancer Service an address, which kube-proxy then serves. */
export async function assignLoadBalancers(api: Api): Promise<void> {
  const services = new Map()
  const addresses = new Map<string, string | undefined>()
  let next = FIRST_AUTOMATIC
  let writing = Promise.resolve()

  function choose(service): string | undefined {
    const { type, loadBalancerIP: wanted, loadBalancerClass } = service.spec
    const held = addresses.get(idOf(service))
    if (type !== 'LoadBalancer' || loadBalancerClass) return undefined
    if (!wanted) return held ?? addressIn(LOAD_BALANCER_NETWORK, next++)
    const isFree = wanted === held || !addresses.values().some((address) => address === wanted)
    return isFree && isIn(LOAD_BALANCER_NETWORK, wanted) ? wanted : undefined
  }

  function assign(service): void {
    const id = idOf(service)
    const before = addresses.get(id)
    const ip = choose(service)
    addresses.set(id, ip)
    if (ip === before) return
    const status = { loadBalancer: { ingress: ip ? [{ ip }] : null } }
    writing = writing.then(() => persistently(() => api.patchStatus('Service', id, status)))
    if (before) offerFreedAddress()
  }

  function offerFreedAddress(): void {
    for (const service of services.values()) if (!addresses.get(idOf(service))) assign(service)
  }

  await follow(api, 'Service', {
    changed(service) {
      services.set(idOf(service), service)
      assign(service)
    },
    deleted(service) {
      services.delete(idOf(service))
      addresses.delete(idOf(service))
      offerFreedAddress()
    },
  })
}
