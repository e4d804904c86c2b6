import { type AdminOptions, type AdminServer, serveAdmin } from '../adapters/admin/server.ts'
import { Failure } from './failure.ts'

export function openAdminPort(subject: Parameters<typeof serveAdmin>[0], options: AdminOptions): Promise<AdminServer> {
  return serveAdmin(subject, options).catch((error: Error) => {
    throw new Failure(`cannot open the admin port: ${error.message}; choose another with --admin`)
  })
}
