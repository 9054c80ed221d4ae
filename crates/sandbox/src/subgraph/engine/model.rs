//! The entities that a subgraph's schema declares.

use std::sync::Arc;

use async_graphql::Value as Json;
use async_graphql::parser::parse_schema;
use async_graphql::parser::types::{BaseType, FieldDefinition, Type, TypeKind, TypeSystemDefinition};

use super::value::Scalar;

/// The bucket sizes of an aggregation, by name and in seconds.
pub(crate) const INTERVALS: [(&str, u64); 2] = [("hour", 3_600), ("day", 86_400)];

#[derive(Debug, Default)]
pub(super) struct Model {
    pub entities: Vec<Arc<Entity>>,
    pub enums: Vec<(String, Vec<String>)>,
}

#[derive(Debug)]
pub(super) struct Entity {
    pub name: String,
    /// Whether rows are time buckets, kept once for each of `INTERVALS`.
    pub aggregation: bool,
    /// The stored fields, `id` first.
    pub columns: Vec<Column>,
    pub lists: Vec<DerivedList>,
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub name: String,
    pub type_name: String,
    pub nullable: bool,
    /// For a reference, the type of the other entity's id.
    pub scalar: Scalar,
    pub is_reference: bool,
}

/// The rows of `entity` whose `column` refers to this one.
#[derive(Clone, Debug)]
pub(super) struct DerivedList {
    pub name: String,
    pub entity: String,
    pub column: String,
}

impl Entity {
    pub(super) fn column(&self, name: &str) -> Option<(usize, &Column)> {
        self.columns.iter().enumerate().find(|(_, column)| column.name == name)
    }
}

impl Model {
    pub(super) fn parse(schema: &str) -> Result<Self, String> {
        let mut model = Self::default();
        let mut objects: Vec<(String, bool, Vec<FieldDefinition>)> = Vec::new();
        for definition in parse_schema(schema).map_err(|error| error.to_string())?.definitions {
            let TypeSystemDefinition::Type(definition) = definition else { continue };
            let definition = definition.node;
            let name = definition.name.node.to_string();
            match definition.kind {
                TypeKind::Enum(kind) => {
                    model.enums.push((name, kind.values.iter().map(|value| value.node.value.to_string()).collect()));
                }
                TypeKind::Object(kind) => {
                    let fields = kind.fields.into_iter().map(|field| field.node);
                    let aggregation = definition.directives.iter().any(|it| it.node.name.node == "aggregation");
                    match objects.iter_mut().find(|(known, ..)| *known == name) {
                        Some((.., known)) => known.extend(fields),
                        None => objects.push((name, aggregation, fields.collect())),
                    }
                }
                _ => {}
            }
        }
        let id_scalar = |entity: &str| {
            let (.., fields) = objects.iter().find(|(name, ..)| name == entity)?;
            Scalar::named(base_name(&fields.first()?.ty.node))
        };
        for (name, aggregation, fields) in &objects {
            let mut entity = Entity { name: name.clone(), aggregation: *aggregation, columns: vec![], lists: vec![] };
            for field in fields {
                let name = field.name.to_string();
                let type_name = base_name(&field.ty.node).to_owned();
                let derived_from = field.directives.iter().find_map(|it| it.node.get_argument("field"));
                if let Some(Json::String(column)) = derived_from.map(|argument| argument.node.clone()) {
                    entity.lists.push(DerivedList { name, entity: type_name, column });
                    continue;
                }
                let referred = id_scalar(&type_name);
                let scalar = referred.or(Scalar::named(&type_name)).unwrap_or(Scalar::String);
                let nullable = field.ty.node.nullable;
                entity.columns.push(Column { name, type_name, nullable, scalar, is_reference: referred.is_some() });
            }
            model.entities.push(Arc::new(entity));
        }
        Ok(model)
    }
}

pub(super) fn base_name(of: &Type) -> &str {
    match &of.base {
        BaseType::Named(name) => name,
        BaseType::List(item) => base_name(item),
    }
}
