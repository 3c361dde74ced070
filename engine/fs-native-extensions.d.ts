// Pinned in package.json: 1.6 needs a newer Node-API than Node 20 has, and crashes it.
declare module 'fs-native-extensions' {
  export function tryLock(descriptor: number): boolean;
}
