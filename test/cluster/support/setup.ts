export { install as setup } from './sandbox.ts'
