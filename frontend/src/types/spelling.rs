//! Types as OpenCL C writes them, for messages and the text of library functions.

use super::{Access, ImageShape, Length, Qualified, Qualifiers, SignatureId, Space, Type, Types};
use aclspv_common::launch;

impl Space {
    pub fn keyword(self) -> &'static str {
        ["", "__private", "__global", "__constant", "__local", "__generic"][self as usize]
    }
}

impl ImageShape {
    /// Those whose names are keywords.
    pub const OF_OPENCL: [ImageShape; 8] =
        [Self::D1, Self::D1Array, Self::D1Buffer, Self::D2, Self::D2Array, Self::D3, Self::D2Depth, Self::D2ArrayDepth];
    /// Their names are typedefs, which a program may declare again.
    pub const CUBES: [ImageShape; 4] = [Self::Cube, Self::CubeArray, Self::CubeDepth, Self::CubeArrayDepth];

    pub fn type_name(self) -> &'static str {
        match self {
            Self::D1 => "image1d_t",
            Self::D1Array => "image1d_array_t",
            Self::D1Buffer => "image1d_buffer_t",
            Self::D2 => "image2d_t",
            Self::D2Array => "image2d_array_t",
            Self::D3 => "image3d_t",
            Self::D2Depth => "image2d_depth_t",
            Self::D2ArrayDepth => "image2d_array_depth_t",
            Self::Cube => "imagecube_t",
            Self::CubeArray => "imagecube_array_t",
            Self::CubeDepth => "imagecube_depth_t",
            Self::CubeArrayDepth => "imagecube_array_depth_t",
        }
    }

    /// As the library's pragmas spell it, such as `2d_array_depth`.
    pub fn name(self) -> &'static str {
        self.type_name().trim_start_matches("image").trim_end_matches("_t")
    }

    pub fn holds_depths(self) -> bool {
        self.name().ends_with("_depth")
    }

    /// The shape that the host gives, which is the same for depths as for colours.
    pub fn on_device(self) -> launch::ImageShape {
        launch::ImageShape::named(self.name().trim_end_matches("_depth")).expect("each type has its shape")
    }
}

impl Access {
    pub fn keyword(self) -> &'static str {
        ["__read_only", "__write_only", "__read_write"][self as usize]
    }
}

impl Qualifiers {
    /// The keywords, each with a space after it.
    fn keywords(self) -> String {
        let words = [
            (self.is_const, "const"),
            (self.is_volatile, "volatile"),
            (self.is_restrict, "restrict"),
            (self.space != Space::Unstated, self.space.keyword()),
        ];
        words.iter().filter(|(is_set, _)| *is_set).flat_map(|(_, word)| [*word, " "]).collect()
    }
}

impl Types {
    /// The type alone, as in a cast: `const __global float *`.
    pub fn spell(&self, ty: impl Into<Qualified>) -> String {
        self.declare(ty.into(), "").trim_end().to_owned()
    }

    /// Function pointers among the parameters are abbreviated, since typedefs could double the text at each level.
    pub fn spell_parameters(&self, id: SignatureId) -> String {
        let spell =
            |&ty| if self.holds_function_pointer(ty) { "<function pointer>".to_owned() } else { self.spell(ty) };
        let ellipsis = self[id].is_variadic.then(|| "...".to_owned());
        Vec::from_iter(self[id].parameters.iter().map(spell).chain(ellipsis)).join(", ")
    }

    /// A declaration of `declarator` with this type.
    pub fn declare(&self, object: Qualified, declarator: &str) -> String {
        let base = match object.ty {
            Type::Pointer(id) => {
                let pointer = format!("*{}{declarator}", object.qualifiers.keywords());
                let binds_tighter = matches!(self[id].ty, Type::Array(_) | Type::Function(_));
                return self.declare(self[id], &if binds_tighter { format!("({pointer})") } else { pointer });
            }
            Type::Array(id) => {
                let length = match self[id].length {
                    Length::Fixed(count) | Length::Specialized { default: count, .. } => count.to_string(),
                    Length::Unknown => String::new(),
                    Length::Variable => "*".to_owned(),
                };
                return self.declare(Qualified { ty: self[id].element, ..object }, &format!("{declarator}[{length}]"));
            }
            Type::Function(id) => {
                return self.declare(self[id].result.into(), &format!("{declarator}({})", self.spell_parameters(id)));
            }
            Type::Error => "<error>".to_owned(),
            Type::Void => "void".to_owned(),
            Type::Scalar(scalar) => scalar.name().to_owned(),
            Type::Vector(element, lanes) => format!("{}{lanes}", element.name()),
            Type::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            _ if let Some(matrix) = self.as_column_matrix(object.ty) => matrix.to_string(),
            Type::Record(id) => {
                let keyword = if self[id].is_union { "union" } else { "struct" };
                format!("{keyword} {}", self[id].name.as_deref().unwrap_or("(unnamed)"))
            }
            Type::Image(image) => format!("{} {}", image.access.keyword(), image.shape.type_name()),
            Type::Matrix(matrix) => matrix.to_string(),
            Type::Sampler => "sampler_t".to_owned(),
            Type::Event => "event_t".to_owned(),
        };
        let gap = if declarator.starts_with('[') { "" } else { " " };
        format!("{}{base}{gap}{declarator}", object.qualifiers.keywords())
    }
}
