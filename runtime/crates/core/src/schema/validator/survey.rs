//! Numbers the subschemas of a document, and finds what its references name.

use std::collections::HashMap;

use serde_json::Value;

use super::address::{self, Address};
use super::draft::Draft;
use super::fault::{Fault, Reason};
use super::keywords::{keyword, subschemas};
use super::rule::{DynamicAnchor, ResourceId, SchemaId};

/// The name that we give to a `$recursiveAnchor`, which is a dynamic anchor without one.
const RECURSIVE_ANCHOR: &str = "";

/// Tells one value from an equal one elsewhere, for as long as neither moves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Location(usize);

impl Location {
    pub(super) fn of(value: &Value) -> Self {
        Self(std::ptr::from_ref(value).addr())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Subschema<'a> {
    pub(super) value: &'a Value,
    pub(super) resource: ResourceId,
    pub(super) draft: Draft,
}

struct Resource<'a> {
    address: String,
    root: &'a Value,
    draft: Draft,
    anchors: HashMap<String, SchemaId>,
    dynamic_anchors: HashMap<&'a str, SchemaId>,
}

/// What a reference names.
pub(super) enum Target {
    Schema(SchemaId),
    MetaSchema(Draft),
}

#[derive(Default)]
pub(super) struct Survey<'a> {
    pub(super) subschemas: Vec<Subschema<'a>>,
    pub(super) ids: HashMap<Location, SchemaId>,
    resources: Vec<Resource<'a>>,
    by_address: HashMap<String, ResourceId>,
}

impl<'a> Survey<'a> {
    pub(super) fn of(document: &'a Value, draft: Draft) -> Result<Self, Fault<'a>> {
        let mut survey = Self::default();
        let resource = survey.add_resource(address::UNNAMED.into(), document, draft);
        survey.add(Subschema { value: document, resource, draft })?;
        Ok(survey)
    }

    /// Numbers a schema and all those inside it, unless that has been done.
    pub(super) fn add(&mut self, mut schema: Subschema<'a>) -> Result<SchemaId, Fault<'a>> {
        if let Some(&known) = self.ids.get(&Location::of(schema.value)) {
            return Ok(known);
        }
        let id = SchemaId(self.subschemas.len());
        self.note_address(&mut schema, id);
        let inner = subschemas(schema.value, schema.draft)?;
        self.note_anchors(schema, id);
        self.subschemas.push(schema);
        self.ids.insert(Location::of(schema.value), id);
        for value in inner {
            self.add(Subschema { value, ..schema })?;
        }
        Ok(id)
    }

    /// Makes a schema with an address of its own the root of a resource, which may be of another draft.
    fn note_address(&mut self, schema: &mut Subschema<'a>, id: SchemaId) {
        let draft = schema.value["$schema"].as_str().and_then(Draft::at).unwrap_or(schema.draft);
        let Some(given) = schema.value[draft.id_keyword()].as_str() else { return };
        if schema.draft.reference_stands_alone() && schema.value.get("$ref").is_some() && id != SchemaId::ROOT {
            return;
        }
        let base = &self.resources[schema.resource.0].address;
        let Address { resource, fragment } = Address::resolve(given, base);
        if resource != *base {
            schema.resource = self.add_resource(resource, schema.value, draft);
            schema.draft = draft;
        }
        if !fragment.is_empty() {
            self.resources[schema.resource.0].anchors.insert(fragment, id);
        }
    }

    fn note_anchors(&mut self, schema: Subschema<'a>, id: SchemaId) {
        let Subschema { value, resource, draft } = schema;
        let resource = &mut self.resources[resource.0];
        if let Some(Value::String(name)) = keyword(value, "$anchor", draft) {
            resource.anchors.insert(name.clone(), id);
        }
        if let Some(Value::String(name)) = keyword(value, "$dynamicAnchor", draft) {
            resource.anchors.insert(name.clone(), id);
            resource.dynamic_anchors.insert(name, id);
        }
        if keyword(value, "$recursiveAnchor", draft) == Some(&Value::Bool(true)) && std::ptr::eq(value, resource.root) {
            resource.dynamic_anchors.insert(RECURSIVE_ANCHOR, id);
        }
    }

    fn add_resource(&mut self, address: String, root: &'a Value, draft: Draft) -> ResourceId {
        let id = ResourceId(self.resources.len());
        self.by_address.entry(address.clone()).or_insert(id);
        self.resources.push(Resource {
            address,
            root,
            draft,
            anchors: HashMap::new(),
            dynamic_anchors: HashMap::new(),
        });
        id
    }

    pub(super) fn resolve(&mut self, reference: &'a Value, from: ResourceId) -> Result<Target, Fault<'a>> {
        let fault = |reason: Reason| Fault { at: reference, reason };
        let address = self.address(reference, from);
        let is_local = address.resource == self.resources[from.0].address;
        let Some(id) = (if is_local { Some(from) } else { self.by_address.get(&address.resource).copied() }) else {
            let draft = Draft::at(&address.resource).filter(|_| address.fragment.is_empty());
            return draft.map(Target::MetaSchema).ok_or_else(|| fault(Reason::OtherDocument));
        };
        let resource = &self.resources[id.0];
        if let Some(&anchored) = resource.anchors.get(&address.fragment).filter(|_| !address.fragment.starts_with('/'))
        {
            return Ok(Target::Schema(anchored));
        }
        let value = resource.root.pointer(&address.fragment).ok_or_else(|| fault(Reason::DanglingReference))?;
        // A pointer can lead under a keyword that the draft doesn't have, such as OpenAPI's `components`.
        self.add(Subschema { value, resource: id, draft: resource.draft }).map(Target::Schema)
    }

    /// The anchors that may stand in for a dynamic reference's target. There are none unless that is one itself.
    pub(super) fn dynamic_anchors(&self, reference: &Value, from: ResourceId, target: SchemaId) -> Vec<DynamicAnchor> {
        let name = self.address(reference, from).fragment;
        let anchors = self.resources.iter().enumerate().filter_map(|(index, resource)| {
            Some(DynamicAnchor { resource: ResourceId(index), schema: *resource.dynamic_anchors.get(name.as_str())? })
        });
        let anchors: Vec<DynamicAnchor> = anchors.collect();
        if anchors.iter().any(|anchor| anchor.schema == target) { anchors } else { Vec::new() }
    }

    pub(super) fn has_dynamic_anchors(&self, resource: ResourceId) -> bool {
        !self.resources[resource.0].dynamic_anchors.is_empty()
    }

    fn address(&self, reference: &Value, from: ResourceId) -> Address {
        Address::resolve(reference.as_str().unwrap_or_default(), &self.resources[from.0].address)
    }
}
