//! Writes the two parts of a program. The late one shares the early one's memory, tables and
//! globals, and each calls the other through one more table, of links.

use std::{collections::HashMap, convert::Infallible};

use anyhow::Result;
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind,
    ExportSection, Function, FunctionSection, ImportSection, Module, RefType, TableSection,
    TableType, TypeSection,
    reencode::{self, Reencode, RoundtripReencoder},
};
use wasmparser::{Operator, Parser, Payload};

use super::{order, program::Program};

pub struct Parts {
    /// It imports `late.load`, which must instantiate the late part before it returns. The other
    /// imports are named by their numbers, as wasm-bindgen's names hold hashes, which do not compress.
    pub early: Vec<u8>,
    /// It imports the early part's exports, as `early`.
    pub late: Vec<u8>,
    /// A line for each stub: what a stack trace calls it, and the function that it stands for.
    pub stubs: String,
}

pub fn parts(program: &Program, is_late: &[bool]) -> Result<Parts> {
    let functions = &program.functions;
    let mut is_linked = Vec::from_iter(
        (functions.iter().zip(is_late))
            .map(|(it, &late)| late && (it.is_in_table || it.is_exported)),
    );
    for (caller, function) in functions.iter().enumerate() {
        for &callee in &function.calls {
            is_linked[callee] |= is_late[callee] != is_late[caller];
        }
    }
    let [early, late] = [false, true].map(|late| {
        let own = (program.imports.len()..functions.len()).filter(|&it| is_late[it] == late);
        let own = Vec::from_iter(own);
        let codes = Vec::from_iter(own.iter().map(|&it| functions[it].code()));
        Vec::from_iter(order::by_likeness(&codes).into_iter().map(|at| own[at]))
    });
    let linked = |own: &[usize]| Vec::from_iter(own.iter().copied().filter(|&it| is_linked[it]));
    let imported = Vec::from_iter(0..program.imports.len());
    let (early_links, late_links) = (linked(&[&imported[..], &early].concat()), linked(&late));
    let slots = numbered(0, &[&early_links[..], &late_links].concat());
    let part = |indexes| Part {
        program,
        indexes,
        slots: &slots,
    };

    // `load` comes between the imports and the rest. Each late link has a stub in the early part.
    let mut indexes = numbered(0, &imported);
    indexes.extend(numbered(
        imported.len() + 1,
        &[&early[..], &late_links].concat(),
    ));
    let line = |it: &usize| format!("wasm-function[{}] {}\n", indexes[it], functions[*it].name);
    Ok(Parts {
        stubs: late_links.iter().map(line).collect(),
        early: part(indexes).early(&early, &early_links, &late_links)?,
        late: part(numbered(0, &late)).late(&late, &late_links)?,
    })
}

fn numbered(first: usize, functions: &[usize]) -> HashMap<usize, u32> {
    functions.iter().copied().zip(first as u32..).collect()
}

struct Part<'p> {
    program: &'p Program<'p>,
    /// The new index of each of the program's functions that this part can call directly.
    indexes: HashMap<usize, u32>,
    /// Where each linked function is in the table of links.
    slots: &'p HashMap<usize, u32>,
}

impl Reencode for Part<'_> {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, reencode::Error> {
        Ok(self.indexes[&(function as usize)])
    }
}

impl Part<'_> {
    fn early(mut self, own: &[usize], links: &[usize], stubs: &[usize]) -> Result<Vec<u8>> {
        let (program, mut module) = (self.program, Module::new());
        for payload in Parser::new(0).parse_all(program.bytes) {
            match payload? {
                Payload::TypeSection(_) => module.section(&self.types()?),
                Payload::ImportSection(_) => {
                    let mut imports = ImportSection::new();
                    for (index, old) in program.imports.iter().enumerate() {
                        imports.import(old.module, &index.to_string(), self.entity_type(old.ty)?);
                    }
                    let ty = EntityType::Function(program.parameters.len() as u32);
                    module.section(imports.import("late", "load", ty))
                }
                Payload::FunctionSection(_) => {
                    module.section(&self.declare(&[own, stubs].concat()))
                }
                Payload::TableSection(old) => {
                    let mut tables = TableSection::new();
                    self.parse_table_section(&mut tables, old)?;
                    module.section(tables.table(self.links_type()))
                }
                Payload::ExportSection(old) => {
                    let mut exports = ExportSection::new();
                    self.parse_export_section(&mut exports, old)?;
                    for (kind, index, _) in self.shared()? {
                        exports.export(&format!("{kind:?}{index}"), kind, index);
                    }
                    module.section(&exports)
                }
                Payload::ElementSection(old) => {
                    let mut elements = ElementSection::new();
                    self.parse_element_section(&mut elements, old)?;
                    module.section(&self.link(elements, links))
                }
                Payload::CodeSectionStart { .. } => {
                    let mut code = self.code(own)?;
                    for &function in stubs {
                        code.function(&self.stub(function));
                    }
                    module.section(&code)
                }
                // The names have done their work.
                Payload::CustomSection(_) => continue,
                Payload::StartSection { .. } => anyhow::bail!("it has a start function"),
                other => match other.as_section() {
                    Some((id, range)) => module.section(&wasm_encoder::RawSection {
                        id,
                        data: &program.bytes[range],
                    }),
                    None => continue,
                },
            };
        }
        Ok(module.finish())
    }

    fn late(mut self, own: &[usize], links: &[usize]) -> Result<Vec<u8>> {
        let mut imports = ImportSection::new();
        for (kind, index, ty) in self.shared()? {
            imports.import("early", &format!("{kind:?}{index}"), ty);
        }
        let mut module = Module::new();
        module
            .section(&self.types()?)
            .section(&imports)
            .section(&self.declare(own))
            .section(&self.link(ElementSection::new(), links))
            .section(&self.code(own)?);
        Ok(module.finish())
    }

    /// The program's, and then that of `load`.
    fn types(&mut self) -> Result<TypeSection> {
        let mut types = TypeSection::new();
        for payload in Parser::new(0).parse_all(self.program.bytes) {
            if let Payload::TypeSection(old) = payload? {
                self.parse_type_section(&mut types, old)?;
            }
        }
        types.ty().function([], []);
        Ok(types)
    }

    /// What both parts have, under the same indexes.
    fn shared(&self) -> Result<Vec<(ExportKind, u32, EntityType)>> {
        let mut shared = vec![];
        for (index, &ty) in (0..).zip(&self.program.tables) {
            shared.push((
                ExportKind::Table,
                index,
                RoundtripReencoder.table_type(ty)?.into(),
            ));
        }
        shared.push((ExportKind::Table, self.links(), self.links_type().into()));
        for (index, &ty) in (0..).zip(&self.program.memories) {
            shared.push((
                ExportKind::Memory,
                index,
                RoundtripReencoder.memory_type(ty)?.into(),
            ));
        }
        for (index, &ty) in (0..).zip(&self.program.globals) {
            shared.push((
                ExportKind::Global,
                index,
                RoundtripReencoder.global_type(ty)?.into(),
            ));
        }
        Ok(shared)
    }

    /// The index of the table of links.
    fn links(&self) -> u32 {
        self.program.tables.len() as u32
    }

    fn links_type(&self) -> TableType {
        let size = self.slots.len() as u64;
        TableType {
            element_type: RefType::FUNCREF,
            minimum: size,
            maximum: Some(size),
            table64: false,
            shared: false,
        }
    }

    /// Puts these functions, whose slots follow each other, into the table of links.
    fn link(&self, mut elements: ElementSection, links: &[usize]) -> ElementSection {
        let first = links.first().map_or(0, |it| self.slots[it]);
        let indexes = Elements::Functions(links.iter().map(|it| self.indexes[it]).collect());
        elements.active(
            Some(self.links()),
            &ConstExpr::i32_const(first as i32),
            indexes,
        );
        elements
    }

    fn declare(&self, functions: &[usize]) -> FunctionSection {
        let mut section = FunctionSection::new();
        for &function in functions {
            section.function(self.program.functions[function].ty);
        }
        section
    }

    fn code(&mut self, functions: &[usize]) -> Result<CodeSection> {
        let (program, mut section) = (self.program, CodeSection::new());
        for body in functions.iter().flat_map(|&it| &program.functions[it].body) {
            let mut code = self.new_function_with_parsed_locals(body)?;
            for operator in body.get_operators_reader()? {
                match operator? {
                    Operator::Call {
                        function_index: callee,
                    } if !self.indexes.contains_key(&(callee as usize)) => {
                        self.call_link(&mut code, callee as usize);
                    }
                    other => _ = code.instruction(&self.instruction(other)?),
                }
            }
            section.function(&code);
        }
        Ok(section)
    }

    fn call_link(&self, code: &mut Function, callee: usize) {
        let (slot, ty) = (self.slots[&callee], self.program.functions[callee].ty);
        code.instructions()
            .i32_const(slot as i32)
            .call_indirect(self.links(), ty);
    }

    /// Stands for a late function. The last link is a late one, so it is null until they have come.
    fn stub(&self, function: usize) -> Function {
        let (program, mut code) = (self.program, Function::new([]));
        code.instructions()
            .i32_const(self.slots.len() as i32 - 1)
            .table_get(self.links())
            .ref_is_null()
            .if_(BlockType::Empty)
            .call(program.imports.len() as u32)
            .end();
        for parameter in 0..program.parameters[program.functions[function].ty as usize] {
            code.instructions().local_get(parameter);
        }
        self.call_link(&mut code, function);
        code.instructions().end();
        code
    }
}
