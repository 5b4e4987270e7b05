/** Holds a type of props against its schema, so that neither can gain a key alone. */

/** The keys of every member of a union. */
type KeysOf<T> = T extends unknown ? keyof T & string : never;
type ValueAt<T, Key> = T extends unknown ? (Key extends keyof T ? T[Key] : never) : never;
/** A provider or another construct is taken as it is. */
type Data<T> = Exclude<Extract<T, object>, { node: unknown }>;

type CompareKeys<A, B, Path extends string> =
  string extends KeysOf<A>
    ? KeysOfOnlyOne<ValueAt<A, string>, ValueAt<B, string>, `${Path}.*`>
    : {
        [Key in KeysOf<A> | KeysOf<B>]: Key extends KeysOf<A> & KeysOf<B>
          ? KeysOfOnlyOne<ValueAt<A, Key>, ValueAt<B, Key>, `${Path}.${Key}`>
          : `${Path}.${Key}`;
      }[KeysOf<A> | KeysOf<B>];

/** The paths, such as `.users.*.owner`, that one type has and the other lacks, at any depth. */
export type KeysOfOnlyOne<A, B, Path extends string = ""> = [Data<A>] extends [never]
  ? never
  : [Data<A>] extends [readonly (infer Item)[]]
    ? KeysOfOnlyOne<Item, ValueAt<Data<B>, number>, Path>
    : CompareKeys<Data<A>, Data<B>, Path>;

/** Nothing can be assigned to it while there are such paths, and the compiler's message names them. */
export type SameKeys<A, B> = [KeysOfOnlyOne<A, B>] extends [never]
  ? unknown
  : { onlyInPropsOrOnlyInSchema: KeysOfOnlyOne<A, B> };

export type None<Paths extends never> = Paths;
