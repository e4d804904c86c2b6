import type { IncomingHttpHeaders } from 'node:http'
import { isGatewayName, type TableRequest } from '../../ingress/feed/request.ts'
import { whyNotSameMachine } from '../../ingress/http/same-machine.ts'
import type { FeedLimits } from './limits.ts'
import { Refusal } from './refusal.ts'
import { EVERY_TABLE, type FeedTokens } from './tokens.ts'

/** What the cluster says of a service account token. */
export type Review =
  | { readonly outcome: 'allowed'; readonly gateway: string; readonly pod?: string }
  | { readonly outcome: 'refused' | 'unavailable'; readonly reason: string }

export type Authorize = (token: string) => Promise<Review>

export interface AccessOptions {
  readonly tokens?: FeedTokens
  readonly authorize?: Authorize
}

/** What the bearer of a token may read. */
export interface Grant {
  readonly gateway: string
  readonly privateKeys: boolean
  /** The router's name, if the token proves one. */
  readonly pod?: string
  /** Asked at each heartbeat, so that a stream does not outlive its token. */
  holds(): boolean | Promise<boolean>
}

const JWT = /^[\w-]+\.[\w-]+\.[\w-]+$/

const OPEN: Grant = { gateway: EVERY_TABLE, privateKeys: true, holds: () => true }

export class Access {
  /** No token is asked for. */
  readonly isOpen: boolean
  readonly #options: AccessOptions
  readonly #limits: FeedLimits
  #reviews = 0

  constructor(options: AccessOptions, limits: FeedLimits) {
    this.isOpen = !options.tokens && !options.authorize
    this.#options = options
    this.#limits = limits
  }

  async grantFor({ authorization = '', host, origin }: IncomingHttpHeaders): Promise<Grant> {
    if (this.isOpen) {
      const fault = whyNotSameMachine(host, origin)
      if (fault) throw new Refusal(403, fault)
      return OPEN
    }
    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1]
    if (!token) throw new Refusal(401, 'Send a token as "Authorization: Bearer TOKEN"; a router takes --feed-token.')
    return this.#listed(token) ?? this.#reviewed(token)
  }

  #listed(token: string): Grant | undefined {
    const { tokens } = this.#options
    const entry = tokens?.find(token)
    if (!entry) return undefined
    const { gateway, privateKeys } = entry
    const holds = (): boolean => {
      const now = tokens?.find(token)
      return now?.gateway === gateway && now.privateKeys === privateKeys
    }
    return { gateway, privateKeys, holds }
  }

  async #reviewed(token: string): Promise<Grant> {
    const review = await this.#review(token)
    if (review.outcome !== 'allowed') throw new Refusal(review.outcome === 'refused' ? 401 : 503, review.reason)
    const { gateway, pod } = review
    if (!isGatewayName(gateway)) throw new Refusal(403, 'This token is for no Gateway.')
    // Routers connect together after a restart, and should not be reviewed together ever after.
    let due = performance.now() + this.#limits.review * Math.random()
    const holds = async (): Promise<boolean> => {
      if (performance.now() < due) return true
      due = performance.now() + this.#limits.review
      const again = await this.#review(token)
      return again.outcome === 'allowed' ? again.gateway === gateway : again.outcome === 'unavailable'
    }
    return { gateway, privateKeys: true, pod, holds }
  }

  async #review(token: string): Promise<Review> {
    const { authorize } = this.#options
    if (!authorize || !JWT.test(token)) return { outcome: 'refused', reason: 'This token is not known.' }
    if (this.#reviews >= this.#limits.reviewsAtOnce) {
      return { outcome: 'unavailable', reason: 'Too many tokens are being checked.' }
    }
    this.#reviews++
    try {
      return await authorize(token)
    } catch {
      return { outcome: 'unavailable', reason: 'The token cannot be checked just now.' }
    } finally {
      this.#reviews--
    }
  }
}

/** A token for one Gateway gets no default listener, which would bring everybody's Ingresses and their keys. */
export function permitted(request: TableRequest, { gateway }: Grant): TableRequest {
  if (gateway === EVERY_TABLE) return request
  if ((request.gateway ?? gateway) === gateway && request.listenPort === undefined) return { gateway }
  throw new Refusal(403, `This token is for one Gateway and no Ingress; use --gateway ${gateway} --listen none.`)
}
