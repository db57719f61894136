fn main() -> aclspv::Result {
    aclspv::Compiler::new().flags("-DFLOOR=0.0f")?.generate_launchers("particles.cl")
}
