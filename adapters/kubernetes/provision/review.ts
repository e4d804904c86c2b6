import type { ApiClient } from '../api/client.ts'
import { pathOf } from '../api/paths.ts'
import { gatewayOwning } from './owned.ts'
import { FEED_AUDIENCE } from './pod.ts'
import { GENERATED } from './render.ts'

const REVIEWS = { apiVersion: 'authentication.k8s.io/v1', plural: 'tokenreviews' }
const POD_NAME = 'authentication.kubernetes.io/pod-name'

/** Short, since a router that is known waits this long in an outage. */
const DEADLINE = { timeoutMs: 3000 }

interface TokenReview {
  readonly status?: {
    readonly authenticated?: boolean
    readonly audiences?: readonly string[]
    readonly user?: {
      readonly username?: string
      readonly uid?: string
      readonly extra?: Readonly<Record<string, readonly string[]>>
    }
  }
}

export interface Proof {
  /** Of the Gateway that owns the token's account. */
  readonly gatewayUid: string
  readonly pod?: string
}

/** Asks the API server whether a token is for the feed, and is that very account's. It rejects if it gets no answer. */
export async function reviewToken(
  client: ApiClient,
  token: string,
  { namespace, name }: { readonly namespace: string; readonly name: string },
): Promise<Proof | undefined> {
  const review = { apiVersion: REVIEWS.apiVersion, kind: 'TokenReview', spec: { token, audiences: [FEED_AUDIENCE] } }
  const { status: { authenticated, audiences, user } = {} } = await client.create<TokenReview>(
    pathOf(REVIEWS),
    review,
    DEADLINE,
  )
  // An authenticator that knows nothing of audiences vouches for a token without echoing ours.
  if (!authenticated || !audiences?.includes(FEED_AUDIENCE)) return undefined
  if (user?.username !== `system:serviceaccount:${namespace}:${name}`) return undefined

  const account = await client.find(pathOf({ ...GENERATED.ServiceAccount, namespace, name }), DEADLINE)
  const owner = account && account.metadata.uid === user.uid && gatewayOwning(account)
  return owner ? { gatewayUid: owner.uid, pod: user.extra?.[POD_NAME]?.[0] } : undefined
}
