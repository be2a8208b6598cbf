//! Reads a YAML tree into the types of a suite file. The tree has been checked against the schema of
//! those same types, so reading cannot fail.

use super::Span;
use super::schema::dynamic;
use super::yaml::{Kind, Node};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;

/// The default stands for a key that is missing or empty.
pub trait FromNode: Default {
    fn from_node(node: Node) -> Self;
}

/// Declares a map with these keys: a struct that also has its `span`, its reader, and its schema.
macro_rules! keys {
    ($($(#[$about:meta])* pub struct $name:ident { $($(#[$help:meta])* $key:ident: $type:ty,)* })*) => {$(
        #[derive(Debug, Default)]
        pub struct $name {
            pub span: $crate::suite::Span,
            $(pub $key: $type,)*
        }

        impl $crate::suite::typed::FromNode for $name {
            fn from_node(node: $crate::suite::yaml::Node) -> Self {
                let mut all = Self { span: node.span, ..Self::default() };
                for pair in node.into_pairs().into_iter().filter(|pair| !pair.value.is_null()) {
                    $(if pair.key == stringify!($key).trim_start_matches("r#") {
                        all.$key = $crate::suite::typed::FromNode::from_node(pair.value);
                        continue;
                    })*
                }
                all
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $(#[$about])*
                #[derive(schemars::JsonSchema)]
                #[schemars(deny_unknown_fields)]
                #[expect(dead_code, reason = "it only gives the schema")]
                struct Keys {
                    $($(#[$help])* $key: Option<$type>,)*
                }
                Keys::json_schema(generator)
            }
        }
    )*};
}
pub(super) use keys;

/// The schema of a wrapper is written out in place.
macro_rules! inline_schema {
    ([$($parameter:tt)*] $type:ty, $generator:ident => $schema:expr) => {
        impl<$($parameter)*> JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

/// A value as the suite spells it, which comes to a `T` once its expressions are filled in. They may
/// stand in its texts, and with `ANYWHERE` also in place of a list, a map or a number.
#[derive(Debug)]
pub struct Spelled<T, const ANYWHERE: bool = false>(pub Node, PhantomData<fn() -> T>);

pub type Dynamic<T> = Spelled<T, true>;

impl<T, const A: bool> Default for Spelled<T, A> {
    fn default() -> Self {
        Self::from_node(Node::default())
    }
}

impl<T, const A: bool> FromNode for Spelled<T, A> {
    fn from_node(node: Node) -> Self {
        Self(node, PhantomData)
    }
}

impl<T, const A: bool> std::ops::Deref for Spelled<T, A> {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

inline_schema!([T: JsonSchema, const A: bool] Spelled<T, A>, generator => match A {
    true => dynamic(generator.subschema_for::<T>()),
    false => generator.subschema_for::<T>(),
});

/// A map whose keys the suite chooses, in the suite's order.
#[derive(Debug, Default)]
pub struct KeyedMap<T>(pub Vec<Keyed<T>>);

#[derive(Debug)]
pub struct Keyed<T> {
    pub name: String,
    /// Where the name stands.
    pub span: Span,
    pub value: T,
}

impl<T> KeyedMap<T> {
    pub fn find(&self, name: &str) -> Option<&Keyed<T>> {
        self.iter().find(|entry| entry.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|entry| &*entry.name)
    }

    /// An entry of the same name is replaced where it stands.
    pub fn put(&mut self, entry: Keyed<T>) {
        match self.0.iter_mut().find(|old| old.name == entry.name) {
            Some(old) => *old = entry,
            None => self.0.push(entry),
        }
    }
}

impl<T> std::ops::Deref for KeyedMap<T> {
    type Target = [Keyed<T>];

    fn deref(&self) -> &[Keyed<T>] {
        &self.0
    }
}

impl<T: FromNode> FromNode for KeyedMap<T> {
    fn from_node(node: Node) -> Self {
        let entries = node.into_pairs().into_iter().map(|pair| Keyed {
            name: pair.key,
            span: pair.span,
            value: T::from_node(pair.value),
        });
        Self(entries.collect())
    }
}

inline_schema!([T: JsonSchema] KeyedMap<T>, generator => generator.subschema_for::<BTreeMap<String, T>>());

/// A list, or one item in place of it.
#[derive(Debug, Default)]
pub struct OneOrMore<T>(pub Vec<T>);

impl<T: FromNode> FromNode for OneOrMore<T> {
    fn from_node(node: Node) -> Self {
        Self(Vec::from_node(node))
    }
}

inline_schema!([T: JsonSchema] OneOrMore<T>, generator => {
    json_schema!({ "anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()] })
});

/// A map that may also be written as the value of its main key alone.
pub trait HasShortForm {
    const MAIN_KEY: &'static str;
    type Short: JsonSchema;
}

#[derive(Debug, Default)]
pub struct OrShort<T>(pub T);

impl<T: FromNode + HasShortForm> FromNode for OrShort<T> {
    fn from_node(node: Node) -> Self {
        Self(T::from_node(match node.kind {
            Kind::Map(_) => node,
            _ => node.below(T::MAIN_KEY),
        }))
    }
}

inline_schema!([T: JsonSchema + HasShortForm] OrShort<T>, generator => {
    json_schema!({ "anyOf": [generator.subschema_for::<T::Short>(), generator.subschema_for::<T>()] })
});

/// Lets expressions stand anywhere in a `T`.
#[derive(Debug, Default)]
pub struct WithExpressions<T>(pub T);

impl<T: FromNode> FromNode for WithExpressions<T> {
    fn from_node(node: Node) -> Self {
        Self(T::from_node(node))
    }
}

inline_schema!([T: JsonSchema] WithExpressions<T>, generator => dynamic(generator.subschema_for::<T>()));

/// A service or a connection. The planner reads the `keys` that decide when it starts, and passes
/// the `whole` on to its driver as a `T`.
#[derive(Debug)]
pub struct Declared<T, K> {
    pub keys: K,
    pub whole: Dynamic<T>,
}

impl<T, K: FromNode> Default for Declared<T, K> {
    fn default() -> Self {
        Self::from_node(Node::default())
    }
}

impl<T, K: FromNode> FromNode for Declared<T, K> {
    fn from_node(node: Node) -> Self {
        Self {
            keys: K::from_node(node.clone()),
            whole: Dynamic::from_node(node),
        }
    }
}

inline_schema!([T: JsonSchema, K] Declared<T, K>, generator => Dynamic::<T>::json_schema(generator));

impl<T: FromNode> FromNode for Option<T> {
    fn from_node(node: Node) -> Self {
        Some(T::from_node(node))
    }
}

impl<T: FromNode> FromNode for Vec<T> {
    fn from_node(node: Node) -> Self {
        match node.kind {
            Kind::List(items) => items.into_iter().map(T::from_node).collect(),
            _ => vec![T::from_node(node)],
        }
    }
}

impl FromNode for String {
    fn from_node(node: Node) -> Self {
        node.text().to_owned()
    }
}

impl FromNode for bool {
    fn from_node(node: Node) -> Self {
        node.text().eq_ignore_ascii_case("true")
    }
}
