import { basename } from 'node:path'
import { beforeEach, expect } from 'vitest'
import { type Cluster, type ClusterOptions, startCluster } from './cluster.ts'

/** The cluster of this test file. Await it once, at the top. */
export async function useCluster(options: Partial<ClusterOptions> = {}): Promise<Cluster> {
  const cluster = await startCluster({ name: basename(expect.getState().testPath, '.test.ts'), ...options })
  beforeEach(({ onTestFailed }) => {
    onTestFailed(() => console.error(`The logs of the cluster and its pods are in ${cluster.logFolder}`))
  })
  return cluster
}
