//! What splitting needs to know of a wasm module.

use anyhow::Result;
use wasmparser::{
    ElementItems, ExternalKind, FunctionBody, GlobalType, Import, KnownCustom, MemoryType, Name,
    Operator, Parser, Payload, TableType,
};

#[derive(Default)]
pub struct Program<'b> {
    pub bytes: &'b [u8],
    /// How many parameters each type of function has.
    pub parameters: Vec<u32>,
    /// The imported ones come first.
    pub functions: Vec<Function<'b>>,
    pub imports: Vec<Import<'b>>,
    pub tables: Vec<TableType>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<GlobalType>,
}

#[derive(Default)]
pub struct Function<'b> {
    /// Rust's, without the crates' hashes.
    pub name: String,
    pub ty: u32,
    pub body: Option<FunctionBody<'b>>,
    pub calls: Vec<usize>,
    pub is_exported: bool,
    /// Whether it can be called through a pointer.
    pub is_in_table: bool,
}

impl<'b> Function<'b> {
    pub fn code(&self) -> &'b [u8] {
        self.body.as_ref().map_or(&[], FunctionBody::as_bytes)
    }
}

impl<'b> Program<'b> {
    /// Reads a module as wasm-bindgen makes them, which imports only functions.
    pub fn read(bytes: &'b [u8]) -> Result<Program<'b>> {
        let mut program = Program {
            bytes,
            ..Program::default()
        };
        let mut bodies = Vec::new();
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::CodeSectionEntry(body) => bodies.push(body),
                section => program.note(section)?,
            }
        }
        for (function, body) in program.functions[program.imports.len()..]
            .iter_mut()
            .zip(bodies)
        {
            for operator in body.get_operators_reader()? {
                if let Operator::Call { function_index } = operator? {
                    function.calls.push(function_index as usize);
                }
            }
            function.body = Some(body);
        }
        Ok(program)
    }

    fn note(&mut self, section: Payload<'b>) -> Result<()> {
        let of_type = |ty| Function {
            ty,
            ..Function::default()
        };
        match section {
            Payload::TypeSection(types) => {
                for ty in types.into_iter_err_on_gc_types() {
                    self.parameters.push(ty?.params().len() as u32);
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    let wasmparser::TypeRef::Func(ty) = import.ty else {
                        anyhow::bail!("it imports more than functions");
                    };
                    self.functions.push(of_type(ty));
                    self.imports.push(import);
                }
            }
            Payload::FunctionSection(types) => {
                for ty in types {
                    self.functions.push(of_type(ty?));
                }
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    self.tables.push(table?.ty);
                }
            }
            Payload::MemorySection(memories) => {
                self.memories = memories.into_iter().collect::<Result<_, _>>()?;
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    self.globals.push(global?.ty);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    if export.kind == ExternalKind::Func {
                        self.functions[export.index as usize].is_exported = true;
                    }
                }
            }
            Payload::ElementSection(elements) => {
                for element in elements {
                    let ElementItems::Functions(indexes) = element?.items else {
                        anyhow::bail!("it fills a table from expressions");
                    };
                    for index in indexes {
                        self.functions[index? as usize].is_in_table = true;
                    }
                }
            }
            Payload::CustomSection(section) => {
                if let KnownCustom::Name(names) = section.as_known() {
                    for names in names {
                        let Name::Function(names) = names? else {
                            continue;
                        };
                        for it in names {
                            let it = it?;
                            self.functions[it.index as usize].name = without_hashes(it.name);
                        }
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// `core::fmt::write` for `core[c5930c85a12de822]::fmt::write`.
fn without_hashes(name: &str) -> String {
    let mut pieces = Vec::from_iter(name.split("]::"));
    let last = pieces.pop();
    let crates = (pieces.into_iter()).map(|piece| piece.rsplit_once('[').map_or(piece, |it| it.0));
    Vec::from_iter(crates.chain(last)).join("::")
}
