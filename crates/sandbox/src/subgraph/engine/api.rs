//! The GraphQL types and root fields that graph-node generates for a schema.

use std::sync::{Arc, Mutex};

use async_graphql::dynamic::{
    Enum, Field, FieldFuture, FieldValue, InputObject, InputValue, Object, ResolverContext, Scalar as ScalarType,
    Schema, SchemaBuilder, TypeRef,
};
use async_graphql::{Name, Request, Value as Json};

use super::filter_reader::suffixes;
use super::model::{Entity, INTERVALS, Model};
use super::request;
use super::resolve::{self, DEFAULT_FIRST, Resolved, Scope};
use super::store::Store;
use super::value::Scalar;

/// One subgraph's GraphQL API. It holds no rows, so sandboxes share it.
#[derive(Debug)]
pub(crate) struct Api {
    model: Model,
    schema: Schema,
}

impl Api {
    pub(crate) fn new(entities: &str) -> Result<Self, String> {
        let model = Model::parse(entities)?;
        let mut schema = builtin_types(Schema::build("Query", None, None).disable_suggestions());
        for (name, values) in &model.enums {
            schema = schema.register(Enum::new(name).items(values));
        }
        let mut query = Object::new("Query").field(at_block(field("_meta", TypeRef::named("_Meta_"), resolve::meta)));
        for entity in &model.entities {
            let order_by =
                Enum::new(format!("{}_orderBy", entity.name)).items(entity.columns.iter().map(|it| &it.name));
            schema = schema.register(object(entity)).register(filter(entity)).register(order_by);
            query = root_fields(entity).into_iter().fold(query, Object::field);
        }
        Ok(Self { schema: schema.register(query).finish().map_err(|error| error.to_string())?, model })
    }

    pub(crate) fn new_store(&self) -> Store {
        Store::new(&self.model)
    }

    /// Answers as graph-node does: with `data` or with `errors`, never both.
    pub(crate) async fn answer(&self, store: Arc<Mutex<Store>>, request: Request) -> serde_json::Result<Vec<u8>> {
        let mut errors = match request::with_variables_inlined(request, &self.schema) {
            Ok(request) => {
                let response =
                    self.schema.execute(request.data(Scope { store, rows: 0.into(), values: 0.into() })).await;
                if response.errors.is_empty() {
                    return serde_json::to_vec(&response);
                }
                response.errors
            }
            Err(error) => vec![error],
        };
        errors.iter_mut().for_each(request::reword);
        serde_json::to_vec(&serde_json::json!({ "errors": errors }))
    }
}

fn field(
    name: &str,
    of: TypeRef,
    resolve: impl for<'a> Fn(&ResolverContext<'a>) -> Resolved<'a> + Send + Sync + 'static,
) -> Field {
    Field::new(name, of, move |context| match resolve(&context) {
        Ok(value) => FieldFuture::Value(value),
        Err(message) => FieldFuture::new(async { Err::<Option<FieldValue<'_>>, _>(message.into()) }),
    })
}

fn input(name: impl Into<String>, type_name: impl Into<String>) -> InputValue {
    InputValue::new(name, TypeRef::named(type_name))
}

fn builtin_types(mut schema: SchemaBuilder) -> SchemaBuilder {
    for name in Scalar::CUSTOM {
        let scalar = Scalar::named(name);
        schema =
            schema.register(ScalarType::new(name).validator(move |json| scalar.is_some_and(|it| it.accepts(json))));
    }
    let member = |name: &'static str, of| field(name, of, move |context| resolve::member(context, name));
    let block = Object::new("_Block_")
        .field(member("number", TypeRef::named_nn("Int")))
        .field(member("timestamp", TypeRef::named("Int")))
        .field(member("hash", TypeRef::named("Bytes")))
        .field(member("parentHash", TypeRef::named("Bytes")));
    let meta = Object::new("_Meta_")
        .field(member("block", TypeRef::named_nn("_Block_")))
        .field(member("deployment", TypeRef::named_nn("String")))
        .field(member("hasIndexingErrors", TypeRef::named_nn("Boolean")));
    let height = [input("hash", "Bytes"), input("number", "Int"), input("number_gte", "Int")];
    schema
        .register(block)
        .register(meta)
        .register(height.into_iter().fold(InputObject::new("Block_height"), InputObject::field))
        .register(Enum::new("OrderDirection").items(["asc", "desc"]))
        .register(Enum::new("_SubgraphErrorPolicy_").items(["allow", "deny"]))
        .register(Enum::new("Aggregation_interval").items(INTERVALS.map(|(name, _)| name)))
        .register(Enum::new("Aggregation_current").items(["exclude", "include"]))
}

fn object(entity: &Entity) -> Object {
    let stored = entity.columns.iter().cloned().enumerate().map(|(position, column)| {
        let of = if column.nullable { TypeRef::named(&column.type_name) } else { TypeRef::named_nn(&column.type_name) };
        field(&column.name.clone(), of, move |context| resolve::stored(context, position, &column))
    });
    let derived = entity.lists.iter().map(|list| {
        let owned = list.clone();
        paged(
            field(&list.name, TypeRef::named_nn_list_nn(&list.entity), move |context| {
                resolve::derived(context, &owned)
            }),
            &list.entity,
        )
    });
    stored.chain(derived).fold(Object::new(&entity.name), Object::field)
}

fn filter(entity: &Entity) -> InputObject {
    let name = format!("{}_filter", entity.name);
    let mut inputs = Vec::from(["and", "or"].map(|group| InputValue::new(group, TypeRef::named_list(&name))));
    let filterable =
        entity.columns.iter().filter(|it| !entity.aggregation || it.name == "id" || it.name == "timestamp");
    for column in filterable {
        let type_name = if column.is_reference { "String" } else { &column.type_name };
        inputs.extend(suffixes(column).iter().map(|suffix| {
            let of =
                if suffix.ends_with("_in") { TypeRef::named_nn_list(type_name) } else { TypeRef::named(type_name) };
            InputValue::new(format!("{}{suffix}", column.name), of)
        }));
        if column.is_reference {
            inputs.push(input(format!("{}_", column.name), format!("{}_filter", column.type_name)));
        }
    }
    inputs.extend(entity.lists.iter().map(|list| input(format!("{}_", list.name), format!("{}_filter", list.entity))));
    inputs.into_iter().fold(InputObject::new(name), InputObject::field)
}

fn paged(field: Field, entity: &str) -> Field {
    field
        .argument(input("skip", "Int").default_value(0))
        .argument(input("first", "Int").default_value(DEFAULT_FIRST))
        .argument(input("orderBy", format!("{entity}_orderBy")))
        .argument(input("orderDirection", "OrderDirection"))
        .argument(input("where", format!("{entity}_filter")))
}

fn at_block(field: Field) -> Field {
    field.argument(input("block", "Block_height"))
}

fn root_fields(entity: &Arc<Entity>) -> Vec<Field> {
    let name = &entity.name;
    let plural = if name.ends_with('s') { camel_case(name) + "_collection" } else { camel_case(&format!("{name}s")) };
    let for_many = entity.clone();
    let for_one = entity.clone();
    let many = field(&plural, TypeRef::named_nn_list_nn(name), move |context| resolve::collection(context, &for_many));
    let many = paged(many, name);
    let fields = if entity.aggregation {
        let interval = InputValue::new("interval", TypeRef::named_nn("Aggregation_interval"));
        vec![many.argument(interval).argument(input("current", "Aggregation_current"))]
    } else {
        let one = field(&camel_case(name), TypeRef::named(name), move |context| resolve::by_id(context, &for_one));
        vec![one.argument(InputValue::new("id", TypeRef::named_nn("ID"))), many]
    };
    let on_error = || input("subgraphError", "_SubgraphErrorPolicy_").default_value(Json::Enum(Name::new("deny")));
    fields.into_iter().map(|field| at_block(field).argument(on_error())).collect()
}

/// A letter after a digit starts a word, which is where `networkHashrate1Ds` gets its capital.
fn camel_case(name: &str) -> String {
    let previous = std::iter::once(None).chain(name.chars().map(Some));
    (name.chars().zip(previous))
        .map(|(letter, previous)| match previous {
            None => letter.to_ascii_lowercase(),
            Some('0'..='9') => letter.to_ascii_uppercase(),
            Some(_) => letter,
        })
        .collect()
}
