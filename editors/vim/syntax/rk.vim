" Syntax of rudac's .rk files.
if exists('b:current_syntax')
  finish
endif

syntax keyword rkKeyword as break comptime const continue crate else enum export fn for host if impl in kernel launch let
syntax keyword rkKeyword loop match mut pub return self shared struct trait type use while
syntax keyword rkBoolean true false
syntax keyword rkType bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f16 bf16 f32 f64 str
syntax keyword rkType e4m3 e5m2 e2m3 e3m2 e2m1 e2m1x2 ue8m0
syntax match rkType /\<\u\w*\>/
syntax match rkConstant /\<\u[A-Z0-9_]\+\>/
syntax match rkFunction /\<[a-z_]\w*\ze\%(::<\|(\)/
syntax match rkNumber /\<\d\w*\%(\.\d\w*\)\=\%([eE]\@1<=[-+]\d\w*\)\=/
syntax match rkLabel /'\h\w*/
syntax match rkEscape /\\./ contained
syntax region rkString start=/"/ skip=/\\./ end=/"/ contains=rkEscape
syntax region rkAttribute start=/#!\=\[/ end=/\]/ contains=rkString
syntax region rkBlockComment start=+/\*+ end=+\*/+ contains=rkBlockComment,@Spell
syntax match rkComment +//.*+ contains=@Spell
syntax match rkDoc +//[/!].*+ contains=@Spell

highlight default link rkKeyword Keyword
highlight default link rkBoolean Boolean
highlight default link rkType Type
highlight default link rkConstant Constant
highlight default link rkFunction Function
highlight default link rkNumber Number
highlight default link rkLabel Label
highlight default link rkEscape SpecialChar
highlight default link rkString String
highlight default link rkAttribute PreProc
highlight default link rkBlockComment Comment
highlight default link rkComment Comment
highlight default link rkDoc SpecialComment

let b:current_syntax = 'rk'
