//! Treats a request as graph-node does: its rule for variables, its limits and its error texts.

use std::collections::{HashMap, HashSet};

use async_graphql::dynamic::Schema;
use async_graphql::parser::parse_query;
use async_graphql::parser::types::{
    Directive, DocumentOperations, ExecutableDocument, FragmentDefinition, Selection, SelectionSet, VariableDefinition,
};
use async_graphql::{Name, Positioned, Request, ServerError, Value as Json};

use super::model::base_name;
use super::value::Scalar;

const MAX_NESTING: usize = 32;
/// The most fields in a query, counting a fragment each time it is spread.
const MAX_FIELDS: usize = 5_000;
/// The most text in a query's variables, counting one each time it is used.
const MAX_INLINED_BYTES: usize = 1 << 20;
/// Types refer to each other, so each further level of their members multiplies an introspection's answer.
const MAX_MEMBER_LISTS: usize = 2;

type Variables = HashMap<Name, Json>;
type Fragments = HashMap<Name, Positioned<FragmentDefinition>>;

fn refusal(message: String) -> ServerError {
    ServerError::new(message, None)
}

/// graph-node checks a variable's value against its declared type and then against the argument it lands in, but
/// never compares the two types. Putting the values into the document before validation gives the same rule.
pub(super) fn with_variables_inlined(mut request: Request, schema: &Schema) -> Result<Request, ServerError> {
    check_nesting(&request.query)?;
    let ExecutableDocument { operations, mut fragments } = parse_query(&request.query)?;
    let mut operation = match (operations, request.operation_name.take()) {
        (DocumentOperations::Single(operation), _) => operation,
        (DocumentOperations::Multiple(mut operations), Some(name)) => {
            operations.remove(name.as_str()).ok_or_else(|| refusal(format!("Operation name not found `{name}`")))?
        }
        (DocumentOperations::Multiple(operations), None) => {
            let only = (operations.len() == 1).then(|| operations.into_values().next());
            only.flatten().ok_or_else(|| refusal("Operation name required".into()))?
        }
    };
    let variables = (std::mem::take(&mut operation.node.variable_definitions).iter())
        .map(|it| Ok((it.node.name.node.clone(), value_of(&it.node, &request, schema).map_err(refusal)?)))
        .collect::<Result<Variables, ServerError>>()?;
    // The others are within no limit, and may belong to another operation.
    let used = fragments_used(&operation.node.selection_set.node, &fragments)?;
    fragments.retain(|name, _| used.contains(name));
    let mut room = MAX_INLINED_BYTES;
    inline(&mut operation.node.selection_set.node, &variables, &mut room)?;
    for fragment in fragments.values_mut() {
        inline(&mut fragment.node.selection_set.node, &variables, &mut room)?;
    }
    request.set_parsed_query(ExecutableDocument { operations: DocumentOperations::Single(operation), fragments });
    Ok(request)
}

/// Walks the query with its fragments spread, and refuses one that asks for too much.
fn fragments_used(query: &SelectionSet, fragments: &Fragments) -> Result<HashSet<Name>, ServerError> {
    let mut pending = vec![(query, 0)];
    let mut fields = 0;
    let mut used = HashSet::new();
    while let Some((selections, member_lists)) = pending.pop() {
        fields += selections.items.len();
        if fields > MAX_FIELDS {
            return Err(refusal(format!("query has more than {MAX_FIELDS} fields")));
        }
        if member_lists > MAX_MEMBER_LISTS {
            return Err(refusal(format!("introspection nests more than {MAX_MEMBER_LISTS} lists of fields")));
        }
        pending.extend(selections.items.iter().filter_map(|selection| match &selection.node {
            Selection::Field(field) => {
                let lists_members = matches!(field.node.name.node.as_str(), "fields" | "inputFields");
                Some((&field.node.selection_set.node, member_lists + usize::from(lists_members)))
            }
            Selection::InlineFragment(fragment) => Some((&fragment.node.selection_set.node, member_lists)),
            Selection::FragmentSpread(spread) => {
                let name = &spread.node.fragment_name.node;
                used.insert(name.clone());
                fragments.get(name).map(|it| (&it.node.selection_set.node, member_lists))
            }
        }));
    }
    Ok(used)
}

/// The parser recurses, so depth is bounded before it runs.
fn check_nesting(query: &str) -> Result<(), ServerError> {
    let mut depth = 0_usize;
    let mut rest = query.as_bytes();
    while let Some((byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'#' => rest = past(rest, &["\n", "\r"], &[]).unwrap_or_default(),
            b'"' => {
                let end = match rest.strip_prefix(b"\"\"") {
                    Some(block) => past(block, &["\"\"\""], &["\\\"\"\""]),
                    None => past(rest, &["\""], &["\\\"", "\\\\"]),
                };
                rest = end.ok_or_else(|| refusal("query has a string that does not end".into()))?;
            }
            b'{' | b'[' if depth == MAX_NESTING => {
                return Err(refusal(format!("query has a depth that exceeds the limit of `{MAX_NESTING}`")));
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// What follows a comment or a string, whose brackets do not count.
fn past<'a>(mut text: &'a [u8], ends: &[&str], escapes: &[&str]) -> Option<&'a [u8]> {
    loop {
        let after = |marks: &[&str]| marks.iter().find_map(|mark| text.strip_prefix(mark.as_bytes()));
        if let Some(rest) = after(ends) {
            return Some(rest);
        }
        text = after(escapes).or(text.get(1..))?;
    }
}

fn value_of(variable: &VariableDefinition, request: &Request, schema: &Schema) -> Result<Json, String> {
    let name = &variable.name.node;
    let declared = &variable.var_type.node;
    let type_name = base_name(declared);
    if !schema.registry().types.get(type_name).is_some_and(|known| known.is_input()) {
        return Err(format!("Variable `{name}` must have an input type"));
    }
    let given = request.variables.get(name);
    let value = given.or(variable.default_value()).unwrap_or(&Json::Null);
    if *value == Json::Null && !declared.nullable {
        return Err(format!("No value provided for required variable `{name}`"));
    }
    let items = if let Json::List(items) = value { items } else { std::slice::from_ref(value) };
    let is_mistyped = Scalar::named(type_name).is_some_and(|scalar| !items.iter().all(|item| scalar.accepts(item)));
    if is_mistyped || given.is_some_and(holds_float) {
        return Err(format!("Invalid value provided for argument `{name}`: {value}"));
    }
    Ok(value.clone())
}

/// In a variable, graph-node reads any number beyond 32 bits as a float, which no scalar here takes.
fn holds_float(value: &Json) -> bool {
    match value {
        Json::Number(_) => !Scalar::Int.accepts(value),
        Json::List(items) => items.iter().any(holds_float),
        Json::Object(members) => members.values().any(holds_float),
        _ => false,
    }
}

fn inline(selections: &mut SelectionSet, variables: &Variables, room: &mut usize) -> Result<(), ServerError> {
    for selection in &mut selections.items {
        let (arguments, directives): (&mut [_], &mut Vec<Positioned<Directive>>) = match &mut selection.node {
            Selection::Field(field) => {
                inline(&mut field.node.selection_set.node, variables, room)?;
                (&mut field.node.arguments, &mut field.node.directives)
            }
            Selection::InlineFragment(fragment) => {
                inline(&mut fragment.node.selection_set.node, variables, room)?;
                (&mut [], &mut fragment.node.directives)
            }
            Selection::FragmentSpread(spread) => (&mut [], &mut spread.node.directives),
        };
        for (_, value) in arguments.iter_mut().chain(directives.iter_mut().flat_map(|it| &mut it.node.arguments)) {
            let constant = std::mem::take(&mut value.node).into_const_with(|name| {
                let given = variables.get(&name).cloned().unwrap_or_default();
                let too_large = || refusal(format!("variables come to more than {MAX_INLINED_BYTES} bytes where used"));
                *room = room.checked_sub(given.to_string().len()).ok_or_else(too_large)?;
                Ok::<_, ServerError>(given)
            });
            value.node = constant?.into_value();
        }
    }
    Ok(())
}

/// Puts a validation error in graph-node's words, which clients match on.
pub(super) fn reword(error: &mut ServerError) {
    error.path.clear();
    let parts: Vec<_> = error.message.split('"').collect();
    error.message = match parts.as_slice() {
        ["Unknown field ", field, " on type ", owner, ..] => format!("Type `{owner}` has no field `{field}`"),
        ["Invalid value for argument ", path, cause @ ..] => {
            let argument = path.split('.').next().unwrap_or(path);
            format!("Invalid value provided for argument `{argument}`: at `{path}`{}", cause.join("`"))
        }
        ["Field ", _, " argument ", argument, ..] => format!("No value provided for required argument: `{argument}`"),
        _ => return,
    };
}
