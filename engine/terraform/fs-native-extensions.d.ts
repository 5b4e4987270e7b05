declare module "fs-native-extensions" {
  /** Takes an exclusive lock on a whole open file, unless another has one. It ends when the file is closed. */
  export function tryLock(file: number): boolean;
}
